//! What each method of `faker` makes.

use fake::Fake;
use fake::faker::{
    address::en as address, company::en as company, creditcard::en as card,
    currency::en as currency, internet::en as internet, job::en as job, lorem::en as lorem,
    name::en as name, phone_number::en as phone,
};
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::Value;

use super::arguments::Arguments;

type Made = Result<Value, String>;
pub(super) type Method = fn(Arguments<'_>) -> Made;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const SPECIAL: &str = "!@#$%^&*";
const HEX: &str = "0123456789ABCDEF";
const COLORS: &[&str] = &[
    "red",
    "green",
    "blue",
    "yellow",
    "purple",
    "teal",
    "white",
    "black",
    "orange",
    "pink",
    "grey",
    "maroon",
    "violet",
    "turquoise",
    "tan",
    "salmon",
    "plum",
    "olive",
    "magenta",
    "lime",
    "ivory",
    "indigo",
    "gold",
    "cyan",
];

/// Each method's name, the most arguments that it takes, and its code.
pub(super) const METHODS: &[(&str, usize, Method)] = &[
    ("name.firstName", 0, |_| made(name::FirstName())),
    ("name.lastName", 0, |_| made(name::LastName())),
    ("name.name", 0, |_| made(name::Name())),
    ("name.fullName", 0, |_| made(name::Name())),
    ("name.nameWithMiddle", 0, |_| {
        Ok(format!("{} {}", text(name::FirstName()), text(name::Name())).into())
    }),
    ("name.prefix", 0, |_| made(name::Title())),
    ("name.suffix", 0, |_| made(name::Suffix())),
    ("name.title", 0, |_| made(job::Title())),
    ("name.username", 0, |_| Ok(username().into())),
    ("internet.emailAddress", 1, |args| {
        email(args, &text(internet::FreeEmailProvider()))
    }),
    ("internet.safeEmailAddress", 1, |args| {
        email(args, "example.com")
    }),
    ("internet.username", 0, |_| Ok(username().into())),
    ("internet.password", 5, password),
    ("internet.domainName", 0, |_| Ok(domain().into())),
    ("internet.domainWord", 0, |_| {
        Ok(word_of(name::LastName()).into())
    }),
    ("internet.domainSuffix", 0, |_| {
        made(internet::DomainSuffix())
    }),
    ("internet.url", 0, |_| {
        Ok(format!("https://www.{}/", domain()).into())
    }),
    ("internet.ipV4Address", 0, |_| made(internet::IPv4())),
    ("internet.ipV6Address", 0, |_| made(internet::IPv6())),
    ("internet.macAddress", 0, |_| made(internet::MACAddress())),
    ("internet.uuid", 0, |_| Ok(uuid().into())),
    ("credentials.username", 0, |_| Ok(username().into())),
    ("credentials.password", 5, password),
    ("address.city", 0, |_| made(address::CityName())),
    ("address.cityName", 0, |_| made(address::CityName())),
    ("address.country", 0, |_| made(address::CountryName())),
    ("address.countryCode", 0, |_| made(address::CountryCode())),
    ("address.state", 0, |_| made(address::StateName())),
    ("address.stateAbbr", 0, |_| made(address::StateAbbr())),
    ("address.streetName", 0, |_| made(address::StreetName())),
    ("address.streetAddress", 0, |_| Ok(street_address().into())),
    ("address.streetAddressNumber", 0, |_| {
        made(address::BuildingNumber())
    }),
    ("address.buildingNumber", 0, |_| {
        made(address::BuildingNumber())
    }),
    ("address.secondaryAddress", 0, |_| {
        made(address::SecondaryAddress())
    }),
    ("address.zipCode", 0, |_| Ok(draw(DIGITS, 5).into())),
    ("address.postcode", 0, |_| Ok(draw(DIGITS, 5).into())),
    ("address.fullAddress", 0, |_| Ok(full_address().into())),
    ("address.latitude", 0, |_| {
        Ok(format!("{:.8}", rand::random_range(-90.0..90.0)).into())
    }),
    ("address.longitude", 0, |_| {
        Ok(format!("{:.8}", rand::random_range(-180.0..180.0)).into())
    }),
    ("address.timeZone", 0, |_| made(address::TimeZone())),
    ("country.name", 0, |_| made(address::CountryName())),
    ("number.digit", 0, |_| Ok(draw(DIGITS, 1).into())),
    ("number.digits", 1, |args| {
        Ok(draw(DIGITS, args.count_or(0, 1)?).into())
    }),
    ("number.randomDigit", 0, |_| Ok(below(0, 10).into())),
    ("number.randomDigitNotZero", 0, |_| Ok(below(1, 10).into())),
    ("number.numberBetween", 2, |args| {
        Ok(below(args.integer(0)?, args.integer(1)?).into())
    }),
    ("number.randomNumber", 2, random_number),
    ("number.randomDouble", 3, random_double),
    ("number.positive", 0, |_| {
        Ok(below(1, i32::MAX.into()).into())
    }),
    ("number.negative", 0, |_| {
        Ok(below(i32::MIN.into(), 0).into())
    }),
    ("random.nextInt", 2, next_int),
    ("random.nextBoolean", 0, |_| {
        Ok(rand::random::<bool>().into())
    }),
    ("random.nextDouble", 0, |_| Ok(rand::random::<f64>().into())),
    ("random.hex", 1, |args| {
        Ok(draw(HEX, args.count_or(0, 8)?).into())
    }),
    ("bool.bool", 0, |_| Ok(rand::random::<bool>().into())),
    ("options.option", usize::MAX, option),
    ("lorem.word", 0, |_| made(lorem::Word())),
    ("lorem.words", 1, |args| {
        Ok(words(args.count_or(0, 3)?).into())
    }),
    ("lorem.sentence", 1, |args| {
        Ok(sentence(args.count_or(0, 3)?).into())
    }),
    ("lorem.sentences", 1, |args| {
        Ok(sentences(args.count_or(0, 3)?).into())
    }),
    ("lorem.paragraph", 1, |args| {
        Ok(sentences(args.count_or(0, 3)?).join(" ").into())
    }),
    ("lorem.characters", 2, |args| {
        Ok(draw(&[LOWER, DIGITS].concat(), args.length_or(255, 255)?).into())
    }),
    ("text.text", 2, |args| {
        Ok(draw(LOWER, args.length_or(20, 80)?).into())
    }),
    ("phoneNumber.phoneNumber", 0, |_| made(phone::PhoneNumber())),
    ("phoneNumber.cellPhone", 0, |_| made(phone::CellNumber())),
    ("phoneNumber.subscriberNumber", 1, |args| {
        Ok(draw(DIGITS, args.count_or(0, 4)?).into())
    }),
    ("color.name", 0, |_| {
        Ok(COLORS.choose(&mut rand::rng()).copied().into())
    }),
    ("color.hex", 0, |_| Ok(format!("#{}", draw(HEX, 6)).into())),
    ("company.name", 0, |_| made(company::CompanyName())),
    ("company.suffix", 0, |_| made(company::CompanySuffix())),
    ("company.industry", 0, |_| made(company::Industry())),
    ("company.profession", 0, |_| made(company::Profession())),
    ("company.buzzword", 0, |_| made(company::Buzzword())),
    ("company.catchPhrase", 0, |_| made(company::CatchPhrase())),
    ("company.bs", 0, |_| made(company::Bs())),
    ("job.title", 0, |_| made(job::Title())),
    ("job.field", 0, |_| made(job::Field())),
    ("job.position", 0, |_| made(job::Position())),
    ("job.seniority", 0, |_| made(job::Seniority())),
    ("finance.creditCard", 0, |_| made(card::CreditCardNumber())),
    ("money.currency", 0, |_| made(currency::CurrencyName())),
    ("money.currencyCode", 0, |_| made(currency::CurrencyCode())),
    ("numerify", 1, |args| {
        Ok(fill(&args.text(0)?, '#', DIGITS).into())
    }),
    ("letterify", 2, |args| Ok(letterify(args)?.into())),
    ("bothify", 2, |args| {
        Ok(fill(&letterify(args)?, '#', DIGITS).into())
    }),
];

fn text<F>(faker: F) -> String
where
    String: fake::Dummy<F>,
{
    faker.fake()
}

fn made<F>(faker: F) -> Made
where
    String: fake::Dummy<F>,
{
    Ok(text(faker).into())
}

/// Lower-case letters only, for an address.
fn word_of<F>(faker: F) -> String
where
    String: fake::Dummy<F>,
{
    text(faker)
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphabetic(), "")
}

fn draw(alphabet: &str, length: usize) -> String {
    let mut rng = rand::rng();
    (0..length)
        .filter_map(|_| alphabet.as_bytes().choose(&mut rng).map(|&c| char::from(c)))
        .collect()
}

fn fill(pattern: &str, mark: char, alphabet: &str) -> String {
    pattern
        .chars()
        .map(|c| {
            if c == mark {
                draw(alphabet, 1)
            } else {
                c.into()
            }
        })
        .collect()
}

fn letterify(args: Arguments<'_>) -> Result<String, String> {
    Ok(fill(
        &args.text(0)?,
        '?',
        if args.flag_or(1, false) { UPPER } else { LOWER },
    ))
}

/// From the lesser bound up to the greater, which is left out.
fn below(a: i64, b: i64) -> i64 {
    if a == b {
        a
    } else {
        rand::random_range(a.min(b)..a.max(b))
    }
}

fn next_int(args: Arguments<'_>) -> Made {
    Ok(match args.0.len() {
        0 => rand::random::<i32>().into(),
        1 => below(0, args.integer(0)?).into(),
        _ => below(args.integer(0)?, args.integer(1)?.saturating_add(1)).into(),
    })
}

fn random_number(args: Arguments<'_>) -> Made {
    let digits = args.count_or(0, rand::random_range(1..10))?;
    // JavaScript would round a longer one.
    if digits > 15 {
        return Err("a number has at most 15 digits: use faker.number().digits() for more".into());
    }
    let end = 10_i64.pow(digits as u32);
    Ok(below(if args.flag_or(1, true) { end / 10 } else { 0 }, end).into())
}

fn random_double(args: Arguments<'_>) -> Made {
    let scale = 10_f64.powi(args.count_or(0, 2)?.min(15) as i32);
    let (least, most) = (args.integer(1)? as f64, args.integer(2)? as f64);
    let number = least + rand::random::<f64>() * (most - least);
    Ok(((number * scale).round() / scale).into())
}

fn option(args: Arguments<'_>) -> Made {
    let options = match args.0 {
        [Value::Array(options)] => options,
        options => options,
    };
    options
        .choose(&mut rand::rng())
        .cloned()
        .ok_or_else(|| "give the values to choose from".into())
}

fn username() -> String {
    format!(
        "{}.{}",
        word_of(name::FirstName()),
        word_of(name::LastName())
    )
}

fn email(args: Arguments<'_>, domain: &str) -> Made {
    let local = args.text(0).unwrap_or_else(|_| username());
    Ok(format!("{}@{domain}", local.to_lowercase().replace(' ', ".")).into())
}

fn domain() -> String {
    format!(
        "{}.{}",
        word_of(name::LastName()),
        text(internet::DomainSuffix())
    )
}

/// `(least, most, upper case, special, digits)`. Each kind that is asked for appears.
fn password(args: Arguments<'_>) -> Made {
    let (length, has_digits) = match args.0 {
        [Value::Bool(has_digits)] => (rand::random_range(8..=16), *has_digits),
        _ => (args.length_or(8, 16)?, args.flag_or(4, true)),
    };
    let kinds = [
        (LOWER, true),
        (UPPER, args.flag_or(2, false)),
        (SPECIAL, args.flag_or(3, false)),
        (DIGITS, has_digits),
    ];
    let kinds: Vec<_> = kinds
        .into_iter()
        .filter_map(|(kind, is_wanted)| is_wanted.then_some(kind))
        .collect();

    let one_of_each: String = kinds.iter().map(|kind| draw(kind, 1)).collect();
    let mut letters: Vec<char> = (one_of_each + &draw(&kinds.concat(), length))
        .chars()
        .take(length)
        .collect();
    letters.shuffle(&mut rand::rng());
    Ok(String::from_iter(letters).into())
}

fn uuid() -> String {
    fill(
        &format!("########-####-4###-{}###-############", draw("89ab", 1)),
        '#',
        HEX,
    )
    .to_lowercase()
}

fn street_address() -> String {
    format!(
        "{} {}",
        text(address::BuildingNumber()),
        text(address::StreetName())
    )
}

fn full_address() -> String {
    let (city, state) = (text(address::CityName()), text(address::StateAbbr()));
    format!("{}, {city}, {state} {}", street_address(), draw(DIGITS, 5))
}

fn words(count: usize) -> Vec<String> {
    (0..count).map(|_| text(lorem::Word())).collect()
}

fn sentence(least_words: usize) -> String {
    let mut sentence = words(least_words + rand::random_range(1..6)).join(" ") + ".";
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}

fn sentences(count: usize) -> Vec<String> {
    (0..count).map(|_| sentence(3)).collect()
}
