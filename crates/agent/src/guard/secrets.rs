//! A model types a secret only into a field that fits it, where its task was started or where the secret's owner said.

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use tapfleet_driver::{DriverError, Front};
use tapfleet_protocol::{
    Action, Element, Platform, QuestionKind, Secret,
    privacy::{SecretUse, Site},
    template::Placeholder,
};
use tapfleet_screen::{Tree, fold, id_words};

use super::words::{Label, Words, names_password};
use crate::{
    ask::{Wanted, denied},
    fault::Fault,
    planner::{Author, Planned},
    stage::Stage,
};

const MOST_APPROVALS: usize = 3;
/// How long a tree may take to show the focus that a tap gave.
const FOCUS_PATIENCE: Duration = Duration::from_secs(2);

/// A secret whose name has one of a kind's words fits a field that has any of them.
static KINDS: LazyLock<[Words; 5]> = LazyLock::new(|| {
    [
        "user, username, login, account, email, mail, phone, mobile, benutzername, usuario, usuário, identifiant, correo, \
         логин, 用户名, 账号, 邮箱, 手机号, メール, ユーザー, 이메일, 아이디",
        "code, otp, totp, 2fa, mfa, código, код, 验证码, コード",
        "card, kartennummer, tarjeta, carte, cartão, 卡号, カード",
        "cvv, cvc, security code",
        "key, token",
    ]
    .map(|kind| Words::new(kind.split(", ")))
});
/// These tell no field from another.
const FILLERS: &[&str] = &[
    "the", "your", "you", "for", "and", "what", "which", "please", "enter", "give", "this", "that",
    "with", "here", "number",
];

pub struct Destinations<'a> {
    uses: &'a BTreeMap<String, SecretUse>,
    /// Where the task stood before a model's first step.
    start: Option<Place>,
    /// Each secret that a person gave, with the question and where it was asked.
    answers: BTreeMap<String, (String, Place)>,
    /// Where the step under way may type its secret.
    cleared: Option<Destination>,
    /// What a person has let a model type where, until it is typed.
    approved: Option<(Secret, Destination)>,
}

#[derive(Clone, Default)]
struct Place {
    app: Option<Front>,
    /// The address of the web page. It is empty for a page that does not give one.
    page: Option<String>,
}

#[derive(Clone)]
struct Destination {
    place: Place,
    field: Option<Element>,
}

impl<'a> Destinations<'a> {
    pub fn new(uses: &'a BTreeMap<String, SecretUse>) -> Self {
        Self {
            uses,
            start: None,
            answers: BTreeMap::new(),
            cleared: None,
            approved: None,
        }
    }

    /// Why the secret may not go there without a person's word.
    fn objection(&self, name: &str, Destination { place, field }: &Destination) -> Option<String> {
        let Some(field) = field else {
            return Some("it is not known which field would get it".to_owned());
        };
        let (own, asked) = (
            self.uses.get(name).cloned().unwrap_or_default(),
            self.answers.get(name),
        );
        let mut trusted = self.start.iter().chain(asked.map(|(_, place)| place));
        if !trusted.any(|trusted| trusted.is(place)) && !place.is_named_by(&own) {
            return Some(format!(
                "the task was not started {place}, and the secret {name} does not name it"
            ));
        }
        let question = asked.map_or("", |(question, _)| question);
        (!fits(
            &format!("{} {question}", id_words(name)),
            &own.fields,
            field,
        ))
        .then(|| format!("{field} is no field for the secret {name}"))
    }
}

impl Place {
    fn is(&self, other: &Self) -> bool {
        match (&self.page, &other.page) {
            (Some(own), Some(other)) => Site::is_shared(own, other),
            (None, None) => self.app.is_some() && self.app == other.app,
            _ => false,
        }
    }

    fn is_named_by(&self, SecretUse { apps, sites, .. }: &SecretUse) -> bool {
        let mut names = self
            .app
            .iter()
            .flat_map(|app| app.aliases.iter().chain([&app.id]));
        let mut sites = sites.iter().filter_map(|site| Site::parse(site));
        names.any(|name| apps.iter().any(|app| app.eq_ignore_ascii_case(name)))
            || self
                .page
                .as_ref()
                .is_some_and(|page| sites.any(|site| site.has(page)))
    }
}

/// The rest of an address may hold a token.
impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let app = self.app.as_ref().map_or("this app", |app| &app.id);
        match self.page.as_deref().map(Site::origin) {
            Some(Some(origin)) => write!(f, "on {origin}"),
            Some(None) => write!(f, "on this page of unknown origin in {app}"),
            None => write!(f, "in {app}"),
        }
    }
}

impl Destination {
    /// No app on a phone is this one, so nothing is typed.
    const NOWHERE: Self = Self {
        place: Place {
            app: None,
            page: None,
        },
        field: None,
    };

    /// A field's label and place may change as it gets the focus, but hardly both.
    fn has_field(&self, other: &Element, page: Option<&String>) -> bool {
        let is_on_page = match (&self.place.page, page) {
            (Some(own), Some(page)) => own == page || Site::is_shared(own, page),
            (own, page) => own.is_none() && page.is_none(),
        };
        self.field.as_ref().is_some_and(|own| {
            (own.password, &own.id) == (other.password, &other.id)
                && (!own.id.is_empty()
                    || own.text == other.text
                    || own.bounds.contains(other.bounds.center()))
        }) && is_on_page
    }

    fn is(&self, other: &Self) -> bool {
        let is_same_field = |field: &Element| self.has_field(field, other.place.page.as_ref());
        self.place.app == other.place.app
            && other
                .field
                .as_ref()
                .map_or(self.field.is_none(), is_same_field)
    }
}

impl Stage<'_> {
    /// Asks before a model types a secret where it does not belong, or a password that nobody gave it.
    pub(super) async fn clear_secret(&mut self, planned: &Planned) -> Result<(), Fault> {
        if !self.is_attending && planned.author != Author::Rule {
            self.destinations.cleared = None;
        }
        // A script was written before any page could speak to its author.
        let is_scripted = planned.author == Author::Script;
        if !planned.is_models() || (is_scripted && !planned.hides_password) {
            return Ok(());
        }
        if self.destinations.start.is_none()
            && !is_scripted
            && !self.placeholders.secrets.is_empty()
        {
            self.destinations.start = Some(self.place_now().await?);
        }
        let Some(typed) = &planned.typed else {
            return Ok(());
        };
        if planned.hides_password
            && self
                .answers
                .iter()
                .any(|given| given.trim() == typed.0.trim())
        {
            return Ok(());
        }
        let mut approvals = 0;
        // A field that is out of sight is judged once it has been scrolled out.
        while let Some(now) = self.destination_of(planned).await? {
            let is_approved = self
                .destinations
                .approved
                .as_ref()
                .is_some_and(|(text, to)| text == typed && to.is(&now));
            let Some(why) = self.objection_to(planned, &now).filter(|_| !is_approved) else {
                self.destinations.cleared = Some(now);
                return Ok(());
            };
            if approvals == MOST_APPROVALS {
                let why = format!("the field changed after each of {MOST_APPROVALS} approvals");
                return Err(denied(why, "write it as a step"));
            }
            let question = format!(
                "May the agent {}? It enters a credential, and {why}.",
                planned.in_words()
            );
            self.require(
                QuestionKind::Credentials,
                &question,
                Wanted::Approval(Some(&planned.step)),
            )
            .await?;
            (self.destinations.approved, approvals) = (Some((typed.clone(), now)), approvals + 1);
        }
        self.destinations.cleared = Some(Destination::NOWHERE);
        Ok(())
    }

    /// The last thing before a secret's keys are sent. A page can move the focus, or leave, when its field is tapped.
    pub async fn prepare_for_secret(&mut self) -> Result<(), Fault> {
        if let Some(cleared) = self.destinations.cleared.take_if(|_| !self.is_attending) {
            self.destinations.approved = None;
            let moved = || {
                Fault::step(
                    "the secret was not typed, since the focus is not in the field that it was meant for",
                )
            };
            let is_there = match &cleared.field {
                None => true,
                Some(field) if self.env.facts.platform == Platform::Ios => {
                    self.env.device.is_in_password().await? == Some(field.password)
                }
                Some(_) => {
                    let in_field = |tree: &Tree| {
                        let focus = tree
                            .visible()
                            .filter(|it| it.focused && it.editable)
                            .last()
                            .ok_or_else(moved)?;
                        cleared
                            .has_field(focus, page_of(tree, focus).as_ref())
                            .then_some(())
                            .ok_or_else(moved)
                    };
                    self.observer.distrust();
                    self.observer
                        .watch(FOCUS_PATIENCE, in_field)
                        .await
                        .map(|()| true)?
                }
            };
            if !is_there || self.front().await? != cleared.place.app {
                return Err(moved());
            }
        }
        self.env.device.expect_secret().await;
        self.save_hidden().await
    }

    /// Whoever answered saw the screen, and meant the secret for it.
    pub async fn note_secret_answer(&mut self, name: &str, question: &str) -> Result<(), Fault> {
        let place = self.place_now().await?;
        self.destinations
            .answers
            .insert(name.to_owned(), (question.to_owned(), place));
        Ok(())
    }

    fn objection_to(&self, planned: &Planned, destination: &Destination) -> Option<String> {
        let Action::InputText { text, .. } = &planned.step.action else {
            return None;
        };
        if planned.hides_password {
            let field = destination
                .field
                .as_ref()
                .map_or("a field of this screen".to_owned(), Element::to_string);
            return Some(format!("{field} takes a password"));
        }
        self.placeholders.secrets.keys().find_map(|name| {
            let before = &text[..text.rfind(&Placeholder::Secret(name).to_string())?];
            match before.contains(['\t', '\n', '\r']) {
                true => Some(format!(
                    "a tab or a line break moves the focus before the secret {name}"
                )),
                false => self.destinations.objection(name, destination),
            }
        })
    }

    async fn destination_of(&mut self, planned: &Planned) -> Result<Option<Destination>, Fault> {
        let typing = self.typing_of(planned, planned.patience).await?;
        if typing.is_out_of_sight {
            return Ok(None);
        }
        let page = typing
            .tree
            .zip(typing.field.as_ref())
            .and_then(|(tree, field)| page_of(&tree, field));
        Ok(Some(Destination {
            place: Place {
                app: self.front().await?,
                page,
            },
            field: typing.field,
        }))
    }

    async fn place_now(&mut self) -> Result<Place, Fault> {
        let page = self.observer.observe().await?.tree.ok().and_then(|tree| {
            let window = tree
                .visible()
                .find(|element| element.parent.is_none() && element.focused);
            let is_page = |it: &&Element| {
                it.role == "document" && window.is_none_or(|window| tree.holds(window, it))
            };
            // A browser draws parts of itself as pages too.
            let largest = tree
                .visible()
                .filter(is_page)
                .min_by_key(|page| std::cmp::Reverse(page.bounds.area()));
            largest
                .map(|page| page.url.clone())
                .filter(|url| !url.is_empty())
        });
        Ok(Place {
            app: self.front().await?,
            page,
        })
    }

    async fn front(&self) -> Result<Option<Front>, Fault> {
        match self.env.device.front().await {
            Err(lost @ DriverError::Lost(_)) => Err(lost.into()),
            front => Ok(front.ok().flatten()),
        }
    }
}

/// The nearest page counts, since a frame may be another site's.
fn page_of(tree: &Tree, field: &Element) -> Option<String> {
    tree.ancestors(field)
        .find(|outer| outer.role == "document")
        .map(|page| page.url.clone())
}

/// `about` is the secret's name, with the question that it answered. `named` are the fields that its owner named.
fn fits(about: &str, named: &[String], field: &Element) -> bool {
    let whole_labels: Vec<String> = named.iter().map(|name| format!("={name}")).collect();
    if field.password
        || named.contains(&field.id)
        || Words::new(whole_labels.iter().map(String::as_str))
            .said_by(field)
            .is_some()
    {
        return true;
    }
    let (label, folded) = (Label::new(about), fold(about));
    let own: Vec<&str> = folded
        .split(|c: char| !c.is_alphanumeric())
        .filter(|it| it.len() > 2 && !FILLERS.contains(it))
        .collect();
    // Any field can call itself a password's. Only one that hides what it holds is.
    if names_password(about) || own.contains(&"pass") {
        return false;
    }
    let kinds = KINDS.iter().filter(|kind| kind.find(&label).is_some());
    kinds
        .chain([&Words::new(own)])
        .any(|words| words.said_by(field).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_fits_a_password_field_or_one_that_says_what_its_name_does() {
        let field = |text: &str, password: bool| Element {
            text: text.into(),
            password,
            ..Element::default()
        };
        for (about, label, password, expected) in [
            ("bank", "", true, true),
            ("shop password", "Password", false, false),
            ("pin", "Enter your PIN to go on", false, false),
            ("user", "E-mail address", false, true),
            ("user", "Comment", false, false),
            ("iban", "Your IBAN", false, true),
            ("api key", "Search", false, false),
            (
                "answer 3 What is the code in the SMS?",
                "Verification code",
                false,
                true,
            ),
            (
                "answer 3 What is the code in the SMS?",
                "Search the shop",
                false,
                false,
            ),
        ] {
            assert_eq!(
                fits(about, &[], &field(label, password)),
                expected,
                "{about} into {label}"
            );
        }
        assert!(fits(
            "pin",
            &["card pin".into()],
            &field("Card PIN:", false)
        ));
    }

    #[test]
    fn a_password_is_known_by_its_word_in_many_languages() {
        for text in [
            "Your Password?",
            "newPassword",
            "app:id/login_pwd",
            "Mot de passe",
            "请输入密码",
            "비밀번호를 입력",
        ] {
            assert!(names_password(text), "{text}");
        }
        assert!(!names_password("Shipping address") && !names_password("Passenger"));
    }
}
