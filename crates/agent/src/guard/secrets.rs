//! A model types a secret only into a field that fits it, where its task was started or where the secret's owner said.

use std::{collections::BTreeMap, time::Duration};

use tapfleet_driver::{DriverError, Front};
use tapfleet_protocol::{
    Element, QuestionKind,
    privacy::{SecretUse, Site},
    template::Placeholder,
};
use tapfleet_screen::{Tree, id_words};

use super::{approvals::MOST_APPROVALS, secret_fields::fits};
use crate::{
    context::Context,
    fault::Fault,
    person::Ask,
    planned::{Author, Planned},
    resolve::Typing,
};

/// How long a tree may take to show the focus that a tap gave.
const FOCUS_PATIENCE: Duration = Duration::from_secs(2);

/// Where this run trusts secrets to go.
#[derive(Default)]
pub struct TrustedPlaces {
    /// Where the task stood before a model's first step.
    start: Option<Place>,
    /// Each secret that a person gave, with the question and where it was asked.
    answers: BTreeMap<String, (String, Place)>,
}

/// Where one step may type its secret.
#[derive(Default)]
pub struct SecretCheck {
    /// What people have approved, the newest last.
    approved: Vec<Destination>,
    cleared: Option<Destination>,
}

#[derive(Clone, Default)]
struct Place {
    app: Option<Front>,
    /// The address of the web page. It is empty for a page that does not give one.
    page: Option<String>,
}

#[derive(Clone)]
pub struct Destination {
    place: Place,
    field: Option<Element>,
}

impl SecretCheck {
    /// Absent for a step that may type anywhere.
    pub fn destination(&self) -> Option<&Destination> {
        self.cleared.as_ref()
    }

    /// Gives a question if a model would type a secret where it does not belong, or a password that nobody gave it.
    ///
    /// It counts as approved from now on, since a refusal ends the step.
    pub async fn check(
        &mut self,
        cx: &mut Context<'_>,
        trusted: &mut TrustedPlaces,
        planned: &Planned,
    ) -> Result<Option<Ask>, Fault> {
        self.cleared = None;
        // A script was written before any page could speak to its author.
        let is_scripted = planned.author == Author::Script;
        if !planned.is_models() || (is_scripted && !planned.hides_password) {
            return Ok(None);
        }
        if trusted.start.is_none() && !is_scripted && !cx.values.secrets().is_empty() {
            trusted.start = Some(Place::now(cx).await?);
        }
        let Some(typed) = &planned.typed else {
            return Ok(None);
        };
        if planned.hides_password && cx.person.has_said(&typed.0) {
            return Ok(None);
        }

        let Some(now) = Destination::of(cx, planned).await? else {
            self.cleared = Some(Destination::NOWHERE);
            return Ok(None);
        };
        let is_approved = self
            .approved
            .last()
            .is_some_and(|approved| approved.is(&now));
        let Some(why) = trusted
            .objection_to(cx, planned, &now)
            .filter(|_| !is_approved)
        else {
            self.cleared = Some(now);
            return Ok(None);
        };

        if self.approved.len() == MOST_APPROVALS {
            let why = format!("the field changed after each of {MOST_APPROVALS} approvals");
            return Err(Fault::denied(&why, "write it as a step"));
        }
        self.approved.push(now);
        let question = format!(
            "May the agent {}? It enters a credential, and {why}.",
            planned.in_words()
        );
        Ok(Some(Ask::for_approval(
            QuestionKind::Credentials,
            question,
            Some(&planned.step),
        )))
    }
}

impl TrustedPlaces {
    /// Whoever answered saw the screen, and meant the secret for it.
    pub async fn note_answer(
        &mut self,
        cx: &mut Context<'_>,
        name: &str,
        question: &str,
    ) -> Result<(), Fault> {
        let place = Place::now(cx).await?;
        self.answers
            .insert(name.to_owned(), (question.to_owned(), place));
        Ok(())
    }

    /// Why the step's text may not go there without a person's approval.
    fn objection_to(
        &self,
        cx: &Context<'_>,
        planned: &Planned,
        destination: &Destination,
    ) -> Option<String> {
        let (text, _) = planned.step.action.entry()?;
        if planned.hides_password {
            let field = destination
                .field
                .as_ref()
                .map_or("a field of this screen".to_owned(), Element::to_string);
            return Some(format!("{field} takes a password"));
        }

        cx.values.secrets().keys().find_map(|name| {
            let before = &text[..text.rfind(&Placeholder::Secret(name).to_string())?];
            if before.contains(['\t', '\n', '\r']) {
                return Some(format!(
                    "a tab or a line break moves the focus before the secret {name}"
                ));
            }
            let allowed = cx
                .assignment
                .secret_uses
                .get(name)
                .cloned()
                .unwrap_or_default();
            self.objection(name, &allowed, destination)
        })
    }

    fn objection(
        &self,
        name: &str,
        allowed: &SecretUse,
        Destination { place, field }: &Destination,
    ) -> Option<String> {
        let Some(field) = field else {
            return Some("it is not known which field would get it".to_owned());
        };
        let asked = self.answers.get(name);
        let mut trusted = self.start.iter().chain(asked.map(|(_, place)| place));
        if !trusted.any(|trusted| trusted.is(place)) && !place.is_named_by(allowed) {
            return Some(format!(
                "the task was not started {place}, and the secret {name} does not name it"
            ));
        }

        let about = format!(
            "{} {}",
            id_words(name),
            asked.map_or("", |(question, _)| question)
        );
        (!fits(&about, &allowed.fields, field))
            .then(|| format!("{field} is no field for the secret {name}"))
    }
}

impl Place {
    async fn now(cx: &mut Context<'_>) -> Result<Self, Fault> {
        let page = cx
            .screen
            .observe()
            .await?
            .tree
            .ok()
            .and_then(|tree| page_in_front(&tree));
        Ok(Self {
            app: front(cx).await?,
            page,
        })
    }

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

    /// Nothing while the field is out of sight. It is judged once it has been scrolled out.
    async fn of(cx: &mut Context<'_>, planned: &Planned) -> Result<Option<Self>, Fault> {
        let Typing {
            tree,
            field,
            is_out_of_sight,
            ..
        } = Typing::of(cx, planned, planned.patience).await?;
        if is_out_of_sight {
            return Ok(None);
        }
        let page = tree
            .zip(field.as_ref())
            .and_then(|(tree, field)| page_of(&tree, field));
        Ok(Some(Self {
            place: Place {
                app: front(cx).await?,
                page,
            },
            field,
        }))
    }

    /// The last check before a secret's keys are sent. A page can move the focus, or leave, when its field is tapped.
    pub async fn confirm(&self, cx: &mut Context<'_>) -> Result<(), Fault> {
        let moved = || {
            Fault::step(
                "the secret was not typed, since the focus is not in the field that it was meant for",
            )
        };
        let has_focus = match &self.field {
            None => true,
            Some(field) if !cx.conventions.marks_focus => {
                cx.env.device.is_in_password().await? == Some(field.password)
            }
            Some(_) => {
                let in_field = |tree: &Tree| {
                    let focus = tree
                        .visible()
                        .filter(|it| it.focused && it.editable)
                        .last()
                        .ok_or_else(moved)?;
                    self.has_field(focus, page_of(tree, focus).as_ref())
                        .then_some(true)
                        .ok_or_else(moved)
                };
                cx.screen.distrust();
                cx.screen.watch(FOCUS_PATIENCE, in_field).await?
            }
        };
        if !has_focus || front(cx).await? != self.place.app {
            return Err(moved());
        }
        Ok(())
    }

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

async fn front(cx: &Context<'_>) -> Result<Option<Front>, Fault> {
    match cx.env.device.front().await {
        Err(lost @ DriverError::Lost(_)) => Err(lost.into()),
        front => Ok(front.ok().flatten()),
    }
}

pub fn page_in_front(tree: &Tree) -> Option<String> {
    let window = tree
        .visible()
        .find(|element| element.parent.is_none() && element.focused);
    let is_page =
        |it: &&Element| it.role == "document" && window.is_none_or(|window| tree.holds(window, it));
    // A browser draws parts of itself as pages too.
    let largest = tree
        .visible()
        .filter(is_page)
        .min_by_key(|page| std::cmp::Reverse(page.bounds.area()));
    largest
        .map(|page| page.url.clone())
        .filter(|url| !url.is_empty())
}

/// The nearest page counts, since a frame may be another site's.
fn page_of(tree: &Tree, field: &Element) -> Option<String> {
    tree.ancestors(field)
        .find(|outer| outer.role == "document")
        .map(|page| page.url.clone())
}
