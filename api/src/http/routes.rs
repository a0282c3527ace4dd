//! The list of public routes, from which both the router and the OpenAPI document are made.

use std::sync::Arc;

use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    apps, artifacts, audit, batches, control, devices, events, experience, files, flows, health,
    logins, metrics, models, recordings, report, schedules, secrets, sessions, stats, task_files,
    tasks, teams, tokens, videos, wall, webhooks,
};
use crate::Api;

/// Signing in checks its own bearer, which may be a link's code.
pub fn open() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new()
        .routes(routes!(health::check_alive))
        .routes(routes!(health::check_ready))
        .routes(routes!(sessions::sign_in))
        .routes(routes!(logins::get_login_methods, logins::begin_login))
        .routes(routes!(logins::finish_login))
}

/// The rest of the public contract.
pub fn guarded() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new()
        .routes(routes!(tasks::submit_task, tasks::list_tasks))
        .routes(routes!(tasks::get_task))
        .routes(routes!(tasks::cancel_task))
        .routes(routes!(tasks::answer_task))
        .routes(routes!(control::pause_task))
        .routes(routes!(control::resume_task))
        .routes(routes!(control::send_action))
        .routes(routes!(report::get_report))
        .routes(routes!(task_files::export_task))
        .routes(routes!(task_files::parse_task_file))
        .routes(routes!(task_files::get_task_file_schema))
        .routes(routes!(flows::list_flows))
        .routes(routes!(
            flows::save_flow,
            flows::get_flow,
            flows::delete_flow
        ))
        .routes(routes!(events::list_events))
        .routes(routes!(events::stream_events))
        .routes(routes!(artifacts::list_artifacts))
        .routes(routes!(artifacts::get_artifact))
        .routes(routes!(videos::get_video, videos::order_video))
        .routes(routes!(batches::submit_batch, batches::list_batches))
        .routes(routes!(batches::get_batch))
        .routes(routes!(batches::cancel_batch))
        .routes(routes!(batches::rerun_batch))
        .routes(routes!(batches::get_batch_report))
        .routes(routes!(schedules::list_schedules))
        .routes(routes!(
            schedules::store_schedule,
            schedules::get_schedule,
            schedules::delete_schedule
        ))
        .routes(routes!(
            recordings::save_recording,
            recordings::list_recordings
        ))
        .routes(routes!(
            recordings::get_recording,
            recordings::delete_recording
        ))
        .routes(routes!(recordings::export_recording))
        .routes(routes!(experience::list_experience))
        .routes(routes!(experience::delete_experience))
        .routes(routes!(devices::list_devices))
        .routes(routes!(
            devices::get_device,
            devices::update_device,
            devices::remove_device
        ))
        .routes(routes!(devices::drain_device))
        .routes(routes!(devices::resume_device))
        .routes(routes!(devices::reserve_device, devices::end_reservation))
        .routes(routes!(devices::reveal_device))
        .routes(routes!(devices::get_screenshot))
        .routes(routes!(devices::stream_frames))
        .routes(routes!(wall::stream_wall))
        .routes(routes!(devices::list_elements))
        .routes(routes!(devices::find_image))
        .routes(routes!(devices::get_pointer))
        .routes(routes!(devices::list_device_apps))
        .routes(routes!(files::upload_file))
        .routes(routes!(apps::list_apps))
        .routes(routes!(apps::upload_app, apps::delete_app))
        .routes(routes!(secrets::list_secrets))
        .routes(routes!(secrets::store_secret, secrets::delete_secret))
        .routes(routes!(secrets::set_secret_scope))
        .routes(routes!(models::list_models))
        .routes(routes!(models::store_model, models::delete_model))
        .routes(routes!(models::test_model))
        .routes(routes!(teams::create_team, teams::list_teams))
        .routes(routes!(
            teams::get_team,
            teams::update_team,
            teams::delete_team
        ))
        .routes(routes!(tokens::create_token, tokens::list_tokens))
        .routes(routes!(tokens::revoke_token))
        .routes(routes!(webhooks::create_webhook, webhooks::list_webhooks))
        .routes(routes!(webhooks::delete_webhook))
        .routes(routes!(webhooks::rotate_webhook))
        .routes(routes!(webhooks::enable_webhook))
        .routes(routes!(webhooks::list_deliveries))
        .routes(routes!(audit::list_audit_entries))
        .routes(routes!(audit::export_audit_entries))
        .routes(routes!(audit::stream_fleet))
        .routes(routes!(sessions::get_own_token, sessions::sign_out))
        .routes(routes!(sessions::create_sign_in_link))
        .routes(routes!(stats::get_stats))
        .routes(routes!(stats::get_trends))
        .routes(routes!(metrics::get_metrics))
}
