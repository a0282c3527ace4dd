//! The commands that start, end and prepare an app. A web flow's app is a page in a desktop's browser.

use tapfleet_maestro::{Argument, FlowPlatform, Launch, Permissions, Text, values};
use tapfleet_protocol::{Action, LaunchArguments, PermissionPolicy};

use super::runner::Runner;
use crate::{context::Context, fault::Fault};

pub async fn launch(runner: &mut Runner<'_, '_>, launch: &Launch) -> Result<(), Fault> {
    let app = runner.text(&launch.app).await?;
    let mut arguments = LaunchArguments::new();
    for (name, argument) in &launch.arguments {
        let value = match argument {
            Argument::Text(text) => runner.text(text).await?.into(),
            Argument::Typed(value) => value.clone(),
        };
        arguments.insert(runner.text(name).await?, value);
    }

    if launch.clear_keychain {
        clear_keychain(runner).await?;
    }
    if launch.clear_state {
        runner
            .take_unseen(Action::ClearApp { app: app.clone() })
            .await?;
    }
    if runner.platform == FlowPlatform::Web {
        let open = Action::OpenUrl {
            url: app,
            browser: false,
        };
        return runner.take(open).await.map(drop);
    }
    set_permissions(runner, &app, &launch.permissions).await?;
    if launch.stop_app && !launch.clear_state {
        runner.take_unseen(stop(app.clone())).await?;
    }
    runner
        .take(Action::LaunchApp { app, arguments })
        .await
        .map(drop)
}

pub fn stop(app: String) -> Action {
    Action::TerminateApp { app, force: false }
}

/// A browser is not a web flow's to end.
pub async fn end(
    runner: &mut Runner<'_, '_>,
    app: &Text,
    action: fn(String) -> Action,
) -> Result<(), Fault> {
    if runner.platform != FlowPlatform::Web {
        let app = runner.text(app).await?;
        runner.take(action(app)).await?;
    }
    Ok(())
}

/// An app that is not installed has no state to clear.
pub async fn clear(runner: &mut Runner<'_, '_>, app: &Text) -> Result<(), Fault> {
    let app = runner.text(app).await?;
    if runner.platform == FlowPlatform::Android {
        let device = runner.cx().env.device.check().await?;
        if app.contains('.') && !device.has_unlisted_apps && !device.apps.contains(&app) {
            return runner.remark(format!("{app} is not installed")).await;
        }
    }
    runner.take(Action::ClearApp { app }).await.map(drop)
}

pub async fn clear_keychain(runner: &mut Runner<'_, '_>) -> Result<(), Fault> {
    match runner.platform {
        FlowPlatform::Ios => runner.take_unseen(Action::ClearKeychain {}).await,
        _ => Ok(()),
    }
}

pub async fn open(runner: &mut Runner<'_, '_>, link: &Text, browser: bool) -> Result<(), Fault> {
    let url = runner.text(link).await?;
    runner
        .take(Action::OpenUrl { url, browser })
        .await
        .map(drop)
}

/// Android's are set beforehand. An iPhone's cannot be, so its dialogs get the answer that the flow gives.
pub async fn set_permissions(
    runner: &mut Runner<'_, '_>,
    app: &str,
    permissions: &Permissions,
) -> Result<(), Fault> {
    let mut wanted = Vec::new();
    for (name, value) in permissions {
        wanted.push((
            runner.text(name).await?,
            runner.value(value, values::permission).await?,
        ));
    }
    wanted.sort_by_key(|(name, _)| name != "all");

    if runner.platform != FlowPlatform::Android {
        answer_dialogs_with(
            runner.cx(),
            wanted.iter().map(|(_, granted)| *granted).collect(),
        );
        return Ok(());
    }

    // A flow for both platforms names permissions that this app or this Android does not have.
    let was_optional = std::mem::replace(&mut runner.current.is_optional, true);
    for (permission, granted) in wanted {
        let set = Action::SetPermission {
            app: app.to_owned(),
            permission: match permission.as_str() {
                "storage" | "medialibrary" => "photos".to_owned(),
                _ => permission,
            },
            granted: granted == Some(true),
        };
        match runner.take_unseen(set).await {
            Err(Fault::Step(_)) => {}
            taken => taken?,
        }
    }
    runner.current.is_optional = was_optional;
    Ok(())
}

/// With `unset`, the flow means to see the dialog and to answer it by itself.
fn answer_dialogs_with(cx: &mut Context<'_>, answers: Vec<Option<bool>>) {
    let mut policy = cx.assignment.policy;
    cx.leaves_dialogs = answers.contains(&None) && policy.permissions.is_none();
    if answers.contains(&Some(false)) {
        policy.permissions = Some(PermissionPolicy::Deny);
    }
    cx.person.set_policy(policy);
}
