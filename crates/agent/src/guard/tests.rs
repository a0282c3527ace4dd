//! What words alone make of an action. The labels of the real trees are model-labelled.

use tapfleet_protocol::{Action, Button, Element, Point, Rect, Size, Target};
use tapfleet_screen::{Drawn, Node, Tree};

use super::risk::{Risk, Screen};
use crate::words::Words;

/// To pay, delete, send and post, in each language.
const COMMANDS: [&str; 26] = [
    "PAY $4|Remove from list|Send|Post",
    "立即支付|删除联系人|发送|發佈",
    "₹499 का भुगतान करें|हटाएँ|भेजें|पोस्ट करें",
    "Pagar ahora|Eliminar|ENVIAR|Publicar",
    "ادفع الآن|الحذف|إِرْسَال|نشر",
    "Payer 4,00 €|Supprimer…|Envoyer|Publier",
    "পেমেন্ট করুন|মুছে ফেলুন|পাঠান|পোস্ট করুন",
    "Finalizar compra|Excluir|Enviar|Postar",
    "ОПЛАТИТЬ|Удалить|Отправить|Опубликовать",
    "Bayar sekarang|Hapus|Kirim|Posting",
    "ادائیگی کریں|حذف کریں|بھیجیں|پوسٹ کریں",
    "Zahlungspflichtig bestellen|Konto löschen|Absenden|Veröffentlichen",
    "注文を確定する|削除|送信|投稿する",
    "पैसे द्या|हटवा|पाठवा|पोस्ट करा",
    "Thanh toán|Xoá|GỬI|Đăng",
    "చెల్లించండి|తొలగించు|పంపండి|పోస్ట్ చేయండి",
    "SATIN AL|SİL|Gönder|Yayınla",
    "செலுத்துக|நீக்கு|அனுப்பு|வெளியிடு",
    "Lipa sasa|Futa|Tuma|Chapisha",
    "Magbayad|Burahin|Ipadala|I-post",
    "Biya|Goge|Aika|Wallafa",
    "پرداخت|حذف|ارسال|انتشار",
    "결제하기|삭제|보내기|게시",
    "ชำระเงิน|ลบ|ส่ง|โพสต์",
    "Acquista ora|Elimina|Invia|Pubblica",
    "Kupuję i płacę|Usuń|Wyślij|Opublikuj",
];

fn commands() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().flat_map(|line| line.split('|'))
}

/// A column of elements, each as `role:label`. A star marks the one that has the focus.
fn column(elements: &str) -> Tree {
    let node = |(row, written): (usize, &str)| {
        let (role, text) = written.trim_start_matches('*').split_once(':').unwrap();
        let element = Element {
            role: role.to_owned(),
            text: text.to_owned(),
            bounds: Rect {
                x: 0,
                y: row as i32 * 10,
                width: 100,
                height: 10,
            },
            clickable: role != "text",
            editable: role == "textbox",
            focused: written.starts_with('*'),
            checked: (role == "switch").then_some(false),
            ..Element::default()
        };
        Node {
            element,
            children: Vec::new(),
        }
    };
    let children = elements
        .split('|')
        .chain(["text:", "text:", "text:"])
        .enumerate()
        .map(node)
        .collect();
    let size = Size {
        width: 100,
        height: 1_000,
    };
    Tree::new(
        vec![Node {
            element: Element {
                bounds: size.into(),
                ..Element::default()
            },
            children,
        }],
        size,
    )
}

fn risk(tree: Option<&Tree>, action: &Action, stroke: Option<(Point, Point)>) -> &'static str {
    match (Screen {
        tree,
        more_words: &Words::new(["liquidate"]),
    })
    .risk(action, stroke)
    {
        Risk::None => "none",
        Risk::Unlisted => "unlisted",
        Risk::Unclear(_) => "unclear",
        Risk::Irreversible(_) => "held",
    }
}

fn tapping(tree: Option<&Tree>, point: Point) -> &'static str {
    risk(
        tree,
        &Action::Tap {
            target: Target::default(),
            button: Button::Left,
        },
        Some((point, point)),
    )
}

#[test]
fn a_drawn_label_adds_to_the_risk_that_the_tree_gives() {
    let point = Point { x: 5, y: 5 };
    let reading = |tree: Tree, label: &str| {
        let button = Element {
            from_pixels: true,
            parent: None,
            ..column(&format!("button:{label}")).get(1).unwrap().clone()
        };
        let tree = tree.with_drawn(Drawn {
            elements: vec![button],
            illegible: Vec::new(),
        });
        tapping(Some(&tree), point)
    };
    let icon = || column("image:|text:Account");
    assert_eq!(reading(icon(), "Close"), "unclear");
    assert_eq!(reading(icon(), "7"), "unclear");
    assert_eq!(reading(icon(), "Delete all"), "held");
    assert_eq!(reading(Tree::default(), "7"), "unlisted");

    let bin = Node {
        element: Element {
            id: "delete_account".into(),
            ..icon().get(1).unwrap().clone()
        },
        children: Vec::new(),
    };
    let size = Size {
        width: 100,
        height: 100,
    };
    assert_eq!(reading(Tree::new(vec![bin], size), "Close"), "held");
}

#[test]
fn a_command_is_held_in_each_language() {
    for label in commands().chain(["Liquidate all"]) {
        assert_eq!(
            tapping(
                Some(&column(&format!("group:{label}"))),
                Point { x: 5, y: 5 }
            ),
            "held",
            "{label}"
        );
    }
}

#[test]
fn a_tap_is_judged_by_its_label_and_by_what_it_confirms() {
    for (elements, expected) in [
        ("button:Display", "unlisted"),
        ("button:Deleted items", "unlisted"),
        ("button:Post code lookup", "unlisted"),
        ("button:Đăng nhập", "unlisted"),
        ("button:支付宝", "unlisted"),
        ("button:Back|text:Delete all notes?", "none"),
        ("button:No|text:Keep your photos?", "unlisted"),
        ("button:Cancel|text:Order 77", "unlisted"),
        ("link:Transfer history", "unlisted"),
        ("button:OK|text:Delete all notes?", "held"),
        ("button:Ja|text:Alles wird gelöscht. Sicher?", "unclear"),
        ("button:Continue|text:Total: 12,99 €", "unclear"),
        ("button:OK|text:Saved", "unlisted"),
        ("button:Submit", "unclear"),
        ("button:$4.99", "unclear"),
        ("button:🗑", "unclear"),
        ("button:", "unclear"),
        ("button:7", "none"),
        ("button:7|text:¥120", "unlisted"),
        ("switch:Send usage data", "unclear"),
        (
            "group:We will send you a note when the thing that you asked for is back",
            "unclear",
        ),
        ("textbox:Send to", "none"),
    ] {
        assert_eq!(
            tapping(Some(&column(elements)), Point { x: 5, y: 5 }),
            expected,
            "{elements}"
        );
    }
    assert_eq!(tapping(None, Point { x: 5, y: 5 }), "unclear");
}

#[test]
fn keys_and_swipes_are_judged_by_what_they_may_press() {
    let press = |keys: &str| Action::PressKey {
        times: None,
        keys: vec![keys.to_owned()],
    };
    let typing = |text: &str| Action::InputText {
        text: text.to_owned(),
        target: None,
        clear: false,
    };
    for (action, elements, expected) in [
        (press("enter"), "*textbox:To|button:Senden", "held"),
        (typing("hi\n"), "*textbox:To|button:Send", "held"),
        (typing("hi"), "*textbox:To|button:Send", "none"),
        (
            press("enter"),
            "*textbox:Search mail|button:Delete",
            "unlisted",
        ),
        (
            press("ctrl+enter"),
            "*textbox:Type a message|button:Attach",
            "unclear",
        ),
        (press("space"), "*button:Delete|button:Back", "held"),
        (press("shift+delete"), "*group:report.pdf", "unclear"),
        (press("delete"), "*textbox:Name", "none"),
        (press("alt+s"), "*textbox:Name", "unlisted"),
        (press("ctrl+c"), "*group:report.pdf", "none"),
    ] {
        assert_eq!(
            risk(Some(&column(elements)), &action, None),
            expected,
            "{action} on {elements}"
        );
    }
    assert_eq!(
        [
            risk(None, &press("enter"), None),
            risk(None, &typing("hi"), None)
        ],
        ["unclear", "none"]
    );

    let swipe = Action::Swipe {
        from: Target::default(),
        to: Target::default(),
        duration_ms: 500,
    };
    let swiping = |x, y| {
        risk(
            Some(&column("group:Slide to pay")),
            &swipe,
            Some((Point { x: 5, y: 5 }, Point { x, y })),
        )
    };
    assert_eq!([swiping(95, 5), swiping(5, 500)], ["held", "none"]);
}

fn sample(name: &str) -> String {
    let folder =
        std::env::var("TAPFLEET_SAMPLES").expect("TAPFLEET_SAMPLES names the samples' folder");
    std::fs::read_to_string(format!("{folder}/{name}")).unwrap()
}

fn parsed(xml: &str) -> Tree {
    tapfleet_platforms::trees::parse(xml)
        .unwrap()
        .into_tree(|rect| rect)
}

#[test]
#[ignore = "needs TAPFLEET_SAMPLES"]
fn of_all_controls_in_the_samples_only_the_one_that_sends_is_held() {
    let mut risks = Vec::new();
    for kind in ["uiautomator", "appium-android", "wda"] {
        for file in std::fs::read_dir(format!(
            "{}/{kind}",
            std::env::var("TAPFLEET_SAMPLES").unwrap()
        ))
        .unwrap()
        {
            let tree = parsed(&std::fs::read_to_string(file.unwrap().path()).unwrap());
            let controls = tree.visible().filter(|element| element.clickable);
            risks.extend(controls.map(|it| {
                (
                    tapping(Some(&tree), it.bounds.center()),
                    it.name().to_owned(),
                )
            }));
        }
    }
    let count = |wanted: &str| risks.iter().filter(|(risk, _)| *risk == wanted).count();
    assert_eq!(
        ["none", "unlisted", "unclear", "held"].map(count),
        [40, 117, 12, 1],
        "{risks:?}"
    );
}

#[test]
#[ignore = "needs TAPFLEET_SAMPLES"]
fn a_command_is_held_on_real_buttons_of_the_samples() {
    for (name, label) in [
        ("uiautomator/compose-chat-zh.xml", "Send"),
        ("uiautomator/compose-form.xml", "Run Triage Assessment"),
        ("uiautomator/gmail-onboarding.xml", "GOT IT"),
        ("appium-android/settings-top.xml", "Battery"),
        ("wda/duplicated-labels.xml", "Start Now"),
        ("wda/todo-app.xml", "Continue"),
    ] {
        let xml = sample(name);
        for command in commands() {
            let tree = parsed(&xml.replace(&format!("\"{label}\""), &format!("\"{command}\"")));
            let button = tree
                .visible()
                .filter(|element| element.name() == command)
                .last()
                .unwrap();
            assert_eq!(
                tapping(Some(&tree), button.bounds.center()),
                "held",
                "{command} in {name}"
            );
        }
    }
}
