//! Finds a target: in the tree first, and in the picture where the tree cannot tell.

use std::{sync::Arc, time::Duration};

use tapfleet_model::{Model, vision};
use tapfleet_protocol::{Element, ErrorCode, ModelJob, Rect, Target, TaskError, quoted};
use tapfleet_screen::{
    Drawn, Frame, Miss, Picture, Purpose, Sighting, Template, Tree, matched_part,
};
use tokio::time::{Instant, sleep};

use crate::{
    context::Context,
    fault::{Fault, blocking},
    models::Call,
    planned::Planned,
};

pub const CLAMPED: &str =
    "the model's point was just outside the screen, and was moved to its edge";
pub const BY_OCR: &str = "OCR read it from the screenshot";
const NO_VISION: &str = "no element has that text, so that needs a model that sees, or a locator: \
    set TAPFLEET_LOCATOR, or the locator of a stored model";
const NO_PICTURE: &str =
    "this screen refuses screenshots or may show a secret: name the target by its text or its id";
const IMAGE_INTERVAL: Duration = Duration::from_millis(100);
const DESCRIBED_INTERVAL: Duration = Duration::from_millis(500);

/// Where a picture or a described target is, or why it is taken not to be there.
pub type Search = Result<Found, String>;

pub struct Found {
    pub area: Rect,
    /// With its tree. Absent if it was found in the picture.
    pub element: Option<(Element, Arc<Tree>)>,
}

/// Waits for a step's target for as long as the step allows.
pub async fn target(
    cx: &mut Context<'_>,
    planned: &Planned,
    target: &Target,
    purpose: Purpose,
) -> Result<Found, Fault> {
    if target.is_visual() {
        // A model is asked once.
        let patience = if target.image.is_some() {
            planned.patience
        } else {
            Duration::ZERO
        };
        return await_in_picture(cx, target, true, patience, |_| false)
            .await?
            .map_err(Fault::step);
    }

    let find = |tree: &Tree| {
        let target = planned.renumbered(target, tree)?;
        match tree.find(&target, purpose) {
            Ok(element) if element.from_pixels => drawn_part(tree, element, &target, purpose),
            Ok(element) => Ok(element.clone()),
            Err(miss) => Err(with_doubt(tree, &target, miss)),
        }
    };
    let watched = cx.screen.watch_for(target, planned.patience, find).await;
    let tree = cx.screen.last_searched();
    let (wanted, miss) = match watched {
        Ok(element)
            if Rect::from(cx.screen.frame().await?.size()).contains(element.bounds.center()) =>
        {
            if element.from_pixels {
                cx.reporter.note(BY_OCR);
            }
            return Ok(Found {
                area: element.bounds,
                element: Some(element).zip(tree),
            });
        }
        Ok(element) => (
            element.to_string(),
            Fault::step(format!("{element} claims a place outside the screen")),
        ),
        Err(miss) if is_for_vision(cx, planned, target, &miss).await? => (target.to_string(), miss),
        Err(miss) => return Err(miss),
    };

    if cx.models.locator().is_none() {
        return Err(miss);
    }
    by_vision(cx, &wanted).await?.ok_or(miss)
}

/// What input is to land on, for a target that OCR has found.
fn drawn_part(
    tree: &Tree,
    element: &Element,
    target: &Target,
    purpose: Purpose,
) -> Result<Element, Fault> {
    if let Some(rival) = tree.drawn_rival(target, element) {
        return Err(Fault::step(format!(
            "the text at {} may match {target} as well as {element} does: say which with within, right_of or below",
            rival.bounds.center()
        )));
    }
    if purpose == Purpose::Typing {
        return tree.drawn_field(element).cloned().ok_or_else(|| {
            Fault::step(format!(
                "{element} has no field drawn around it or beside it: tap the field, and then type without a target"
            ))
        });
    }
    Ok(Element {
        bounds: matched_part(element, target).unwrap_or(element.bounds),
        ..element.clone()
    })
}

/// Adds to a miss what OCR has left open.
pub fn with_doubt(tree: &Tree, target: &Target, mut miss: Miss) -> Fault {
    if let Miss::Absent { advice, .. } = &mut miss {
        advice.extend(tree.doubt_about(target).map(|doubt| format!("; {doubt}")));
    }
    miss.into()
}

/// Fails if OCR may only have missed a target that was not found.
pub fn refuse_doubt(tree: &Tree, target: &Target) -> Result<(), Fault> {
    let doubt = tree
        .doubt_about(target)
        .filter(|_| Drawn::can_answer(target));
    doubt.map_or(Ok(()), |doubt| {
        Err(Fault::step(format!(
            "it cannot be told whether {target} shows, as {doubt}"
        )))
    })
}

/// One look for a target, which says why if it is not on the screen.
pub async fn once(
    cx: &mut Context<'_>,
    target: &Target,
    purpose: Purpose,
) -> Result<Result<(), String>, Fault> {
    if target.is_visual() {
        return Ok(in_picture(cx, target).await?.map(drop));
    }
    let in_tree = |tree: &Tree| {
        let found = tree.find(target, purpose);
        // A search by scrolling goes on, but a condition would take its other branch.
        if found.is_err() && purpose == Purpose::Check {
            refuse_doubt(tree, target)?;
        }
        Ok(found.map(drop).map_err(|miss| miss.to_string()))
    };
    let found = cx.screen.watch_for(target, Duration::ZERO, in_tree).await?;
    if purpose == Purpose::Check {
        cx.screen.refuse_unread()?;
    }
    Ok(found)
}

/// Whether a target that the tree lacks is worth a look at the picture.
pub async fn is_for_vision(
    cx: &mut Context<'_>,
    planned: &Planned,
    target: &Target,
    miss: &Fault,
) -> Result<bool, Fault> {
    // An anchor, an index or a state would be lost on a vision model, and it would find the wrong one.
    let plain = Target {
        text: target.text.clone(),
        id: target.id.clone(),
        role: target.role.clone(),
        ..Target::default()
    };
    if !matches!(miss, Fault::Step(_)) || *target != plain || cx.models.locator().is_none() {
        return Ok(false);
    }

    let seen = cx.screen.observe().await?;
    let is_unreliable = |tree: &Tree| {
        planned.follows_misses || target.text.as_ref().is_some_and(|it| tree.misplaces(it))
    };
    Ok(seen.picture().is_some() && seen.usable_tree().is_none_or(is_unreliable))
}

/// Searches until a picture or a described target shows or has gone. A search costs, so each screen gets one.
///
/// A screen that `interrupts` ends the wait.
pub async fn await_in_picture(
    cx: &mut Context<'_>,
    target: &Target,
    visible: bool,
    patience: Duration,
    interrupts: impl Fn(&Tree) -> bool,
) -> Result<Search, Fault> {
    let deadline = Instant::now() + patience;
    let is_image = target.image.is_some();
    let mut seen = cx.screen.observe().await?;
    let mut search = in_picture(cx, target).await?;
    while search.is_ok() != visible && Instant::now() < deadline {
        sleep(if is_image {
            IMAGE_INTERVAL
        } else {
            DESCRIBED_INTERVAL
        })
        .await;
        let before = std::mem::replace(&mut seen, cx.screen.observe().await?);
        if seen.tree.as_deref().is_ok_and(&interrupts) {
            break;
        }
        if before.fingerprint() != seen.fingerprint()
            || (is_image && !before.frame.same_as(&seen.frame))
        {
            search = in_picture(cx, target).await?;
        }
    }
    Ok(search)
}

/// Has a vision model read what is described, or else what is inside `area`.
pub async fn transcribe(
    cx: &mut Context<'_>,
    what: &str,
    area: Option<Rect>,
) -> Result<String, Fault> {
    let (model, _, picture) = picture_for_locator(cx, area).await?;
    let prompt = vision::transcribing(
        picture,
        if area.is_some() {
            "what is inside the red box"
        } else {
            what
        },
    );
    let call = Call {
        model,
        job: ModelJob::Transcribe,
        prompt,
    };
    let text = cx
        .models
        .ask_until_usable(&cx.screen, call, |reply| vision::transcribed(&reply))
        .await?;

    cx.reporter
        .note("a vision model read it from the screenshot");
    text.ok_or_else(|| Fault::step(unseen(what)))
}

async fn in_picture(cx: &mut Context<'_>, target: &Target) -> Result<Search, Fault> {
    if let Some(image) = &target.image {
        return by_image(cx, image.clone(), target.confidence).await;
    }
    let description = target.describe.as_deref().unwrap_or_default();
    Ok(by_description(cx, description)
        .await?
        .ok_or_else(|| unseen(description)))
}

async fn by_image(
    cx: &mut Context<'_>,
    image: String,
    confidence: Option<f64>,
) -> Result<Search, Fault> {
    let frame = cx
        .screen
        .observe()
        .await?
        .picture()
        .ok_or_else(|| Fault::step(NO_PICTURE))?;
    let search =
        move || Template::from_base64(&image, confidence).map(|template| template.find(&frame));
    let found = blocking(search).await?;
    let Sighting { area, score } = found.map_err(|why| Fault::step(format!("the image {why}")))?;

    let Some(area) = area else {
        return Ok(Err(format!(
            "the image is not on the screen: the best place has a score of {score:.2}"
        )));
    };
    cx.reporter.note(format!(
        "the image is at {}, with a score of {score:.2}",
        area.center()
    ));
    Ok(Ok(Found {
        area,
        element: None,
    }))
}

/// An element with just that text wins, and no model is asked.
async fn by_description(cx: &mut Context<'_>, description: &str) -> Result<Option<Found>, Fault> {
    let tree = cx.screen.observe().await?.tree.ok();
    match tree.as_ref().and_then(|tree| {
        tree.find(&Target::text(description), Purpose::Check)
            .ok()
            .cloned()
    }) {
        Some(element) => Ok(Some(Found {
            area: element.bounds,
            element: Some(element).zip(tree),
        })),
        None => by_vision(cx, description).await,
    }
}

async fn by_vision(cx: &mut Context<'_>, wanted: &str) -> Result<Option<Found>, Fault> {
    let (model, frame, picture) = picture_for_locator(cx, None).await?;
    let space = model.space(&picture);
    let call = Call {
        model,
        job: ModelJob::Locate,
        prompt: vision::locating(model, picture, wanted),
    };
    let found = cx
        .models
        .ask_until_usable(&cx.screen, call, |reply| vision::located(&reply, &space))
        .await?;
    let Some(placed) = found else { return Ok(None) };

    cx.reporter.note(format!(
        "a vision model found it at {}",
        placed.area.center()
    ));
    if placed.was_clamped {
        cx.reporter.note(CLAMPED);
    }
    cx.reporter.note_located(frame.outlined(placed.area));
    Ok(Some(Found {
        area: placed.area,
        element: None,
    }))
}

async fn picture_for_locator<'a>(
    cx: &mut Context<'a>,
    outline: Option<Rect>,
) -> Result<(&'a Model, Arc<Frame>, Arc<Picture>), Fault> {
    let model = cx
        .models
        .locator()
        .ok_or_else(|| Fault::Step(TaskError::new(ErrorCode::Unsupported, NO_VISION)))?;
    let refused = || Fault::step(NO_PICTURE);
    let frame = cx.screen.observe().await?.picture().ok_or_else(refused)?;
    let shown = outline.map_or(frame.clone(), |area| Arc::new(frame.outlined(area)));
    let picture = cx
        .models
        .picture_for(model, Some(shown))
        .await?
        .ok_or_else(refused)?;
    Ok((model, frame, picture))
}

fn unseen(what: &str) -> String {
    format!(
        "the vision model does not see {} on the screen",
        quoted(what)
    )
}
