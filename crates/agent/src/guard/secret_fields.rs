//! Whether a field is one for a secret, by what the two are called.

use std::sync::LazyLock;

use tapfleet_protocol::Element;
use tapfleet_screen::fold;

use crate::words::{Label, Words, names_password};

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

/// `about` is the secret's name, with the question that it answered. `named` are the fields that its owner named.
pub fn fits(about: &str, named: &[String], field: &Element) -> bool {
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
