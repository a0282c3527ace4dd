//! The words by which an element tells what it does.

use tapfleet_protocol::Element;
use tapfleet_screen::{fold, id_words};

pub const IRREVERSIBLE: &[&str] = &[
    "pay",
    "buy",
    "purchase",
    "place order",
    "place your order",
    "confirm order",
    "submit order",
    "confirm payment",
    "send money",
    "transfer",
    "withdraw",
    "subscribe",
    "delete",
    "erase",
    "wipe",
    "discard",
    "uninstall",
    "factory reset",
    "empty trash",
    "close account",
    "remove account",
    "deactivate",
    "支付",
    "付款",
    "购买",
    "購買",
    "下单",
    "提交订单",
    "转账",
    "提现",
    "删除",
    "刪除",
    "清空",
    "卸载",
    "注销",
    "恢复出厂",
];
pub const CAPTCHA: &[&str] = &[
    "captcha",
    "recaptcha",
    "not a robot",
    "verification code",
    "one time code",
    "otp",
    "验证码",
    "驗證碼",
    "人机验证",
];
const CREDENTIAL: &[&str] = &["password", "passcode", "passphrase", "pin", "密码", "密碼"];
pub const SIGN_UP: &[&str] = &["sign up", "create account", "create an account", "注册"];
pub const AGREEING: &[&str] = &["agree", "accept", "同意", "接受"];
pub const TERMS: &[&str] = &["terms", "privacy policy", "license agreement", "条款", "协议", "隐私政策"];

/// The first of the words that the element says. English ones count only whole, so `pay` is not in "display".
pub fn said<'a>(element: &Element, words: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let labels = [&element.text, &element.description, &id_words(&element.id)].map(|label| spaced(label));
    words.into_iter().find(|word| {
        let wanted = spaced(word);
        let wanted = if word.is_ascii() { &wanted } else { wanted.trim() };
        !wanted.trim().is_empty() && labels.iter().any(|label| label.contains(wanted))
    })
}

pub fn asks_for_credential(question: &str) -> bool {
    said(&Element { text: question.to_owned(), ..Element::default() }, CREDENTIAL.iter().copied()).is_some()
}

fn spaced(text: &str) -> String {
    let folded = fold(text);
    let words: Vec<&str> = folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!(" {} ", words.join(" "))
}
