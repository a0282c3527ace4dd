//! Goes through a flow's commands, and is the only code that knows what its blocks and hooks mean.

use std::time::Duration;

use futures::future::BoxFuture;
use tapfleet_maestro::{Body, Command, Condition, Env, Flow, Kind, Text, values};
use tapfleet_protocol::{Action, ErrorCode, Phase};
use tokio::time::{Instant, sleep};

use super::{
    apps, checks, gestures, keyboard,
    recording::Recording,
    runner::{Current, Runner, boxed},
    settings,
};
use crate::fault::Fault;

const MOST_ROUNDS_WITHOUT_STEP: u32 = 10_000;
/// Between the rounds of a loop that only waits for the clock.
const CLOCK_INTERVAL: Duration = Duration::from_millis(20);

/// A flow of the task, whose hooks are its setup and its teardown.
pub async fn run_flow<'a>(runner: &mut Runner<'a, '_>, path: &'a str) -> Result<(), Fault> {
    let flow = runner.suite.flow(path);
    let ended = with_hooks(
        runner,
        path,
        flow,
        [Phase::Setup, Phase::Main, Phase::Teardown],
    )
    .await;
    if is_over(&ended) {
        return ended;
    }
    ended.and(stop_recording(runner).await)
}

async fn with_hooks<'a>(
    runner: &mut Runner<'a, '_>,
    path: &'a str,
    flow: &'a Flow,
    [before, during, after]: [Phase; 3],
) -> Result<(), Fault> {
    runner.current = Current {
        file: path,
        line: 1,
        name: "env",
        ..Current::default()
    };
    runner.phase = before;
    let mut ended = define(runner, &flow.env).await;
    if ended.is_ok() {
        ended = all(runner, path, &flow.on_start).await;
    }
    if ended.is_ok() {
        runner.phase = during;
        ended = all(runner, path, &flow.commands).await;
    }
    if is_over(&ended) || flow.on_complete.is_empty() {
        return ended;
    }

    let cx = runner.cx();
    if matches!(&ended, Err(Fault::Task(error)) if error.code == ErrorCode::Timeout) {
        cx.watchdog
            .extend(Duration::from_secs(cx.request().teardown_grace_s().into()));
        // A gesture that was cut short has left its finger down.
        cx.env.device.let_go().await?;
    }
    runner.phase = after;
    let completed = all(runner, path, &flow.on_complete).await;
    if is_over(&completed) {
        completed
    } else {
        ended.and(completed)
    }
}

/// The device is gone, or the task was stopped.
fn is_over(ended: &Result<(), Fault>) -> bool {
    !matches!(ended, Ok(()) | Err(Fault::Step(_) | Fault::Task(_)))
}

/// Boxed, since commands nest.
fn all<'a, 'r>(
    runner: &'r mut Runner<'a, '_>,
    file: &'a str,
    commands: &'a [Command],
) -> BoxFuture<'r, Result<(), Fault>> {
    Box::pin(async move {
        for command in commands {
            let outer = (runner.current.clone(), runner.expects_failure);
            runner.expects_failure |= command.optional;
            let ended = one(runner, file, command).await;
            (runner.current, runner.expects_failure) = outer;

            match ended {
                Err(Fault::Step(_)) if command.optional => {}
                ended => ended?,
            }
        }
        Ok(())
    })
}

async fn one<'a>(
    runner: &mut Runner<'a, '_>,
    file: &'a str,
    command: &'a Command,
) -> Result<(), Fault> {
    runner.current = Current {
        file,
        line: command.line,
        name: command.name,
        is_optional: command.optional,
        ..Current::default()
    };
    if let Some(label) = &command.label {
        let label = runner.raw(label).await?;
        runner.current.label = Some(runner.evaluator.shown(&label).chars().take(300).collect());
    }

    let interaction_before = runner.last_interaction;
    match &command.kind {
        Kind::RunFlow { when, env, body } => {
            match boxed(|| checks::holds(runner, when.as_ref())).await? {
                true => boxed(|| sub_flow(runner, env, body)).await,
                false => Ok(()),
            }
        }
        Kind::Repeat {
            times,
            condition,
            commands,
        } => boxed(|| repeat(runner, times.as_ref(), condition.as_ref(), commands)).await,
        Kind::Retry {
            max_retries,
            env,
            body,
        } => boxed(|| retry(runner, max_retries, env, body)).await,
        single => boxed(|| perform(runner, single)).await,
    }?;

    // In Maestro a block is one interaction, which lasts until its last check has passed.
    if runner.last_interaction != interaction_before || counts_as_interaction(&command.kind) {
        runner.last_interaction = Instant::now();
    }
    runner.flush_logs().await
}

/// Even if it has sent no input.
fn counts_as_interaction(kind: &Kind) -> bool {
    use Kind::{
        Back, EvalScript, HideKeyboard, InputText, PasteText, ScrollUntilVisible, WaitForAnimation,
    };
    matches!(
        kind,
        Back | EvalScript(_)
            | HideKeyboard
            | InputText(_)
            | PasteText
            | ScrollUntilVisible(_)
            | WaitForAnimation { .. }
    )
}

/// Any command but a block.
async fn perform(runner: &mut Runner<'_, '_>, kind: &Kind) -> Result<(), Fault> {
    match kind {
        Kind::LaunchApp(launch) => apps::launch(runner, launch).await,
        Kind::StopApp { app } => apps::end(runner, app, apps::stop).await,
        Kind::KillApp { app } => apps::end(runner, app, |app| Action::EvictApp { app }).await,
        Kind::ClearState { app } => apps::clear(runner, app).await,
        Kind::ClearKeychain => apps::clear_keychain(runner).await,
        Kind::SetPermissions { app, permissions } => {
            let app = runner.text(app).await?;
            apps::set_permissions(runner, &app, permissions).await
        }
        Kind::OpenLink { link, in_browser } => apps::open(runner, link, *in_browser).await,

        Kind::Tap(tap) => gestures::tap(runner, tap).await,
        Kind::Swipe(swipe) => gestures::swipe(runner, swipe).await,
        Kind::Scroll => gestures::scroll(runner).await,
        Kind::ScrollUntilVisible(scroll) => gestures::scroll_until_visible(runner, scroll).await,

        Kind::InputText(text) => {
            let text = runner.raw(text).await?;
            keyboard::input(runner, text).await
        }
        Kind::InputRandom(random) => keyboard::input_random(runner, *random).await,
        Kind::EraseText(count) => keyboard::erase(runner, *count).await,
        Kind::PressKey(key) => {
            let key = runner.value(key, values::key).await?;
            keyboard::press(runner, key).await
        }
        Kind::Back => keyboard::press(runner, "back").await,
        Kind::HideKeyboard => keyboard::hide(runner).await,
        Kind::CopyText(selector) => keyboard::copy(runner, selector).await,
        Kind::SetClipboard(text) => {
            runner.evaluator.copied_text = Some(runner.raw(text).await?);
            Ok(())
        }
        Kind::PasteText => {
            let text = runner.evaluator.copied_text.clone();
            keyboard::input(runner, text.unwrap_or_default()).await
        }

        Kind::Assert {
            condition,
            timeout_ms,
        } => checks::assert(runner, condition, timeout_ms.as_ref()).await,
        Kind::WaitForAnimation { timeout_ms } => {
            checks::await_rest(runner, timeout_ms.as_ref()).await
        }
        Kind::TakeScreenshot { name, crop_on } => {
            checks::screenshot(runner, name, crop_on.as_deref()).await
        }
        Kind::AssertScreenshot {
            name,
            threshold_percent,
            crop_on,
        } => checks::assert_screenshot(runner, name, threshold_percent, crop_on.as_deref()).await,
        Kind::AssertWithAi(claim) => {
            let claim = runner.text(claim).await?;
            checks::judge(runner, claim).await
        }
        Kind::AssertNoDefects => checks::judge(runner, checks::NO_DEFECTS.to_owned()).await,
        Kind::ExtractText { query, variable } => checks::extract(runner, query, variable).await,
        Kind::StartRecording { name } => start_recording(runner, name).await,
        Kind::StopRecording => stop_recording(runner).await,

        Kind::SetLocation {
            latitude,
            longitude,
        } => settings::locate(runner, latitude, longitude).await,
        Kind::Travel {
            points,
            meters_per_second,
        } => settings::travel(runner, points, *meters_per_second).await,
        Kind::SetOrientation(orientation) => settings::turn(runner, orientation).await,
        Kind::AirplaneMode(switch) => settings::airplane_mode(runner, *switch).await,
        Kind::DarkMode(switch) => settings::dark_mode(runner, *switch).await,
        Kind::AssertDarkMode(is_dark) => settings::assert_dark_mode(runner, *is_dark).await,
        Kind::AddMedia(files) => settings::add_media(runner, files).await,

        Kind::RunFlow { .. } | Kind::Repeat { .. } | Kind::Retry { .. } => Ok(()),
        Kind::RunScript { path, env, when } => match checks::holds(runner, when.as_ref()).await? {
            true => run_script(runner, path, env).await,
            false => Ok(()),
        },
        Kind::EvalScript(script) => runner.raw(script).await.map(drop),
    }
}

/// No value sees another of the same `env`, as in Maestro.
async fn define(runner: &mut Runner<'_, '_>, env: &Env) -> Result<(), Fault> {
    let mut defined = Vec::new();
    for (name, text) in env {
        defined.push((name.clone(), runner.raw(text).await?));
    }
    runner.evaluator.env.extend(defined);
    Ok(())
}

async fn sub_flow<'a>(runner: &mut Runner<'a, '_>, env: &Env, body: &'a Body) -> Result<(), Fault> {
    let outer = (runner.evaluator.env.clone(), runner.current.clone());
    define(runner, env).await?;
    let ended = match body {
        Body::Commands(commands) => all(runner, runner.current.file, commands).await,
        Body::File(path) => {
            with_hooks(runner, path, runner.suite.flow(path), [runner.phase; 3]).await
        }
    };
    (runner.evaluator.env, runner.current) = outer;
    ended
}

async fn run_script(runner: &mut Runner<'_, '_>, path: &str, env: &Env) -> Result<(), Fault> {
    let outer = runner.evaluator.env.clone();
    define(runner, env).await?;
    let ended = runner.eval(runner.suite.script(path), path).await;
    runner.evaluator.env = outer;
    runner.last_interaction = Instant::now();
    ended.map(drop)
}

async fn repeat<'a>(
    runner: &mut Runner<'a, '_>,
    times: Option<&Text>,
    condition: Option<&Condition>,
    commands: &'a [Command],
) -> Result<(), Fault> {
    let most = match times {
        // Maestro repeats without end for what is no number, which only a condition makes sense of.
        Some(times) if condition.is_some() => values::count(&runner.text(times).await?).ok(),
        Some(times) => Some(runner.value(times, values::count).await?),
        None => None,
    };
    let script = condition.and_then(|it| it.script.as_ref());
    let reads_clock = script.is_some_and(|script| script.written().contains("Date"));

    let (mut rounds, mut idle_rounds) = (0, 0);
    while most.is_none_or(|most| rounds < most)
        && boxed(|| checks::holds(runner, condition)).await?
    {
        let steps_before = runner.steps_taken;
        let outer = runner.evaluator.env.clone();
        let ended = all(runner, runner.current.file, commands).await;
        runner.evaluator.env = outer;
        ended?;

        rounds += 1;
        let looks = condition.is_some_and(|it| it.visible.is_some() || it.not_visible.is_some());
        if runner.steps_taken > steps_before || looks {
            idle_rounds = 0;
            continue;
        }
        idle_rounds += 1;
        if idle_rounds > MOST_ROUNDS_WITHOUT_STEP {
            let why = format!(
                "it has run {MOST_ROUNDS_WITHOUT_STEP} rounds without a step on the device, and seems endless: change its condition"
            );
            return Err(runner.abort(why).await);
        }
        let pause = async {
            match reads_clock {
                true => sleep(CLOCK_INTERVAL).await,
                false => tokio::task::yield_now().await,
            }
            Ok(())
        };
        runner.bound(pause).await?;
    }
    Ok(())
}

async fn retry<'a>(
    runner: &mut Runner<'a, '_>,
    max_retries: &Text,
    env: &Env,
    body: &'a Body,
) -> Result<(), Fault> {
    let retries = values::retries(&runner.text(max_retries).await?);
    let expected_failure = std::mem::replace(&mut runner.expects_failure, true);
    for _ in 0..retries {
        match sub_flow(runner, env, body).await {
            Err(Fault::Step(_)) => runner
                .cx()
                .reporter
                .note("the commands of a retry begin again here"),
            ended => return ended,
        }
    }
    runner.expects_failure = expected_failure;
    sub_flow(runner, env, body).await
}

async fn start_recording(runner: &mut Runner<'_, '_>, name: &Text) -> Result<(), Fault> {
    stop_recording(runner).await?;
    let name = runner.text(name).await?;
    runner.recording = Some(Recording::new(name));
    runner.remark("start a recording".to_owned()).await
}

async fn stop_recording(runner: &mut Runner<'_, '_>) -> Result<(), Fault> {
    let Some(recording) = runner.recording.take() else {
        return Ok(());
    };
    let cx = runner.cx();
    let note = recording.store(cx.env, &mut cx.artifacts).await?;
    runner.remark(note).await
}
