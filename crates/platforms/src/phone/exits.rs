//! Where a screen offers to end its app, so that an app which does so is not taken to have crashed.

use tapfleet_protocol::{Element, Point, Rect};
use tapfleet_screen::{Tree, fold};

const WORDS: &str = "exit, quit, close, leave, restart, log out, logout, sign out, decline, disagree, 退出, 关闭, 關閉, 結束, \
    不同意, बाहर, बंद, salir, cerrar, خروج, إغلاق, quitter, fermer, প্রস্থান, বন্ধ, sair, fechar, выход, выйти, закрыть, keluar, \
    tutup, بند, beenden, schließen, verlassen, 終了, 閉じる, बाहेर, thoát, నిష్క్రమ, çık, kapat, வெளியேறு, 종료, 나가기, ออก, esci, uscire, \
    chiudi, wyjdź, zamknij, вийти, afsluiten";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touched {
    Exit,
    Other,
    Unlabelled,
}

#[derive(Default)]
pub struct Exits {
    /// Each label's place, and whether it says to exit.
    labels: Vec<(Rect, bool)>,
    /// Whether the screen asks if it should, so that any answer may be the yes.
    is_asking: bool,
}

impl Exits {
    pub fn of(tree: &Tree) -> Self {
        let label = |element: &Element| fold(&format!("{} {}", element.text, element.description));
        let labels: Vec<(Rect, String)> = tree
            .visible()
            .map(|it| (it.bounds, label(it)))
            .filter(|(_, label)| !label.is_empty())
            .collect();
        Self {
            is_asking: labels
                .iter()
                .any(|(_, label)| label.contains(['?', '？', '؟']) && says_exit(label)),
            labels: labels
                .iter()
                .map(|(bounds, label)| (*bounds, says_exit(label)))
                .collect(),
        }
    }

    pub fn at(&self, point: Point) -> Touched {
        match self
            .labels
            .iter()
            .rfind(|(bounds, _)| bounds.contains(point))
        {
            Some((_, says_exit)) if *says_exit || self.is_asking => Touched::Exit,
            Some(_) => Touched::Other,
            None => Touched::Unlabelled,
        }
    }
}

/// A word in Latin letters counts at the start of a word, so that "enclose" is not "close".
fn says_exit(label: &str) -> bool {
    let is_start = |at: usize| !label[..at].ends_with(|before: char| before.is_ascii_alphabetic());
    WORDS
        .split(", ")
        .any(|word| label.match_indices(word).any(|(at, _)| is_start(at)))
}
