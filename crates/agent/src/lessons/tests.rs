use std::sync::Arc;

use serde_json::{Value, json};
use tapfleet_protocol::{CheckedPart, Element, ErrorCode, Size, StepResult, Target, TaskError};
use tapfleet_screen::{Drawn, Frame, Node, Tree};

use super::*;

struct Run {
    lessons: Lessons,
    steps: u32,
}

impl Run {
    fn of(goal: &str) -> Self {
        let mut lessons = Lessons::default();
        lessons.begin(goal);
        lessons.enter(Some("notes".to_owned()));
        Self { lessons, steps: 0 }
    }

    /// On a screen that one button fills, which is element 1.
    fn intend(&mut self, button: &str, step: Value) {
        let size = Size {
            width: 9,
            height: 9,
        };
        let node = |children| Node {
            element: Element {
                role: "button".into(),
                text: button.into(),
                clickable: true,
                bounds: size.into(),
                ..Element::default()
            },
            children,
        };
        let tree = Arc::new(Tree::new(vec![node(vec![node(vec![]); 5])], size));
        let seen = Observation {
            frame: Arc::new(Frame::refused(size).unwrap()),
            tree: Ok(tree.clone()),
            hidden: None,
        };
        let step = serde_json::from_value(step).unwrap();
        self.steps += 1;
        let planned = Planned::on_screen(step, Author::Model, Some(tree));
        self.lessons.intend(self.steps, &planned, Some(&seen));
    }

    fn end_step(&mut self, verdict: Option<Verdict>, error: Option<TaskError>) {
        self.lessons.read(&EventBody::Result(Box::new(StepResult {
            step: self.steps,
            verdict,
            error,
            ..StepResult::default()
        })));
    }

    fn take(&mut self, button: &str, step: Value) {
        self.intend(button, step);
        self.end_step(Some(Verdict::Progressed), None);
    }

    fn tap(&mut self, button: &str, verdict: Verdict) {
        self.take(button, json!({"action": "tap", "target": {"element": 1}}));
        let step = self.steps;
        self.lessons.read(&EventBody::Judged { step, verdict });
    }

    fn finish(mut self, outcome: PartOutcome) -> Vec<Lesson> {
        let parts = vec![CheckedPart {
            asked: "it".into(),
            outcome,
            evidence: "it shows".into(),
        }];
        self.lessons.read(&EventBody::Checked { parts });
        self.take("", json!({"action": "done", "success": true}));
        let redact = |text: &str| text.replace("hunter", "*");
        self.lessons.finish(Blanks::default(), &redact)
    }
}

#[test]
fn only_the_direct_way_is_kept() {
    let mut run = Run::of("Add a note");
    run.tap("New", Verdict::WrongTurn);
    run.tap("Help", Verdict::Progressed);
    run.tap("Back", Verdict::Progressed);
    run.tap("New", Verdict::Progressed);
    run.tap("Title", Verdict::NoEffect);
    run.intend("Gone", json!({"action": "tap", "target": {"element": 1}}));
    run.end_step(None, Some(TaskError::new(ErrorCode::StepFailed, "gone")));
    run.tap("Save", Verdict::NoEffect);
    assert_eq!(
        run.finish(PartOutcome::Met)[0].steps,
        [r#"tap button "New""#, r#"tap button "Save""#]
    );
}

#[test]
fn a_goal_without_evidence_leaves_nothing() {
    let mut run = Run::of("Add a note");
    run.tap("Save", Verdict::Progressed);
    assert_eq!(run.finish(PartOutcome::NoEvidence), []);
}

#[test]
fn values_and_secrets_are_left_out_and_labels_stay_quoted() {
    let mut run = Run::of("Tell Ann Lee that hunter\nis due in 3 days");
    let tap = json!({"action": "tap", "target": {"x": 4, "y": 4}, "purpose": "find ann lee"});
    run.take("To \"Ann Lee\"\nhunter", tap);
    run.take("", json!({"action": "input_text", "text": "Ann Lee"}));
    for key in ["x", "y"] {
        run.take("", json!({"action": "press_key", "keys": [key]}));
    }
    let read = json!({"action": "read", "target": {"element": 1}, "into": "name"});
    run.take("Bob", read);

    let lesson = run.finish(PartOutcome::Met).remove(0);
    assert_eq!(lesson.goal, "Tell … that * is due in … days");
    assert_eq!(
        lesson.steps,
        [
            r#"tap button "To \"…\"\n*", to "find …""#,
            r#"type "…""#,
            "press … (2 times)",
            "read button",
        ]
    );
}

#[test]
fn steps_that_follow_a_launch_in_one_reply_belong_to_the_app_that_it_opened() {
    let mut run = Run::of("Buy a hat");
    run.take("", json!({"action": "launch_app", "app": "shop"}));
    run.tap("Hats", Verdict::Progressed);
    run.lessons.enter(Some("shop".to_owned()));
    run.tap("Buy", Verdict::Progressed);

    let lessons = run.finish(PartOutcome::Met);
    let sizes: Vec<_> = lessons
        .iter()
        .map(|it| (&*it.app, it.steps.len()))
        .collect();
    assert_eq!(sizes, [("shop", 2)]);
}

#[test]
fn a_long_way_is_cut_to_size_and_says_so() {
    let mut run = Run::of(&"long ".repeat(200));
    for row in 0..200 {
        run.tap(&format!("Row {row}"), Verdict::Progressed);
    }
    let lesson = run.finish(PartOutcome::Met).remove(0);
    assert!(lesson.fits() && lesson.steps.last().unwrap().contains("left out"));
}

#[test]
fn a_value_is_left_out_however_and_whenever_it_was_entered() {
    let mut run = Run {
        lessons: Lessons::default(),
        steps: 0,
    };
    run.take("", json!({"action": "input_text", "text": "Ann"}));
    run.take("", json!({"action": "set_clipboard", "text": "Bob"}));
    run.take("", json!({"action": "open_url", "url": "https://a.test"}));
    run.lessons.begin("Add Ann and Bob to a.test");
    run.lessons.enter(Some("notes".to_owned()));
    for key in ["4", "7", "+"] {
        run.tap(key, Verdict::Progressed);
    }

    let lesson = run.finish(PartOutcome::Met).remove(0);
    assert_eq!(lesson.goal, "Add … and … to …");
    assert_eq!(
        lesson.steps,
        [r#"tap button "…" (2 times)"#, r#"tap button "+""#]
    );
}

#[test]
fn a_drawn_field_is_not_named_by_what_it_holds() {
    let field = Element {
        role: "textbox".into(),
        text: "Ann Lee".into(),
        from_pixels: true,
        ..Element::default()
    };
    let tree = Tree::default().with_drawn(Drawn {
        elements: vec![field],
        illegible: Vec::new(),
    });
    let tap = json!({"action": "tap", "target": {"element": 0}});
    let mut step: Step = serde_json::from_value(tap).unwrap();
    wording::name_targets(&mut step.action, Some(&tree), None);
    let expected = Target {
        role: Some("textbox".into()),
        ..Target::default()
    };
    let (_, named) = step.action.targets_mut().next().unwrap();
    assert_eq!(*named, expected);
}
