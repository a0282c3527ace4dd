//! `/v1/devices`.

use std::time::Duration;

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response, sse::Event},
};
use futures::StreamExt;
use serde_json::json;
use tapfleet_protocol::{
    AppList, Device, DevicePatch, DeviceQuery, ElementList, ElementQuery, FrameQuery, ImageMatch,
    ImageSearch, Invalid, NewReservation, Page, PointerPosition, ScreenshotQuery, worker::Subject,
};

use super::{
    auth::{Admin, Operator, Viewer},
    binary::Binary,
    extract::{Body, Path, Query, State, not_found_first},
    sse,
};
use crate::{
    error::Result,
    service::{device_admin, devices, frames, hidden, inspection, reservations},
};

/// List devices, by name
#[utoipa::path(
    get, path = "/v1/devices", tag = "devices", security(("token" = ["viewer"])), params(DeviceQuery),
    responses((status = 200, description = "A page of devices", body = Page<Device>)),
)]
pub async fn list_devices(
    api: State,
    Viewer(caller): Viewer,
    Query(query): Query<DeviceQuery>,
) -> Result<Json<Page<Device>>> {
    devices::list(&api, &caller, query).await.map(Json)
}

/// Get a device
#[utoipa::path(
    get, path = "/v1/devices/{name}", tag = "devices", security(("token" = ["viewer"])), params(("name" = String, Path)),
    responses((status = 200, description = "The device", body = Device)),
)]
pub async fn get_device(
    api: State,
    Viewer(caller): Viewer,
    Path(name): Path<String>,
) -> Result<Json<Device>> {
    devices::get_as(&api, &caller, &name).await.map(Json)
}

/// Set a device's labels, settings or team
#[utoipa::path(
    patch, path = "/v1/devices/{name}", tag = "devices", security(("token" = ["admin"])),
    params(("name" = String, Path)), request_body = DevicePatch,
    responses((status = 200, description = "The device; a running task keeps the old settings", body = Device)),
)]
pub async fn update_device(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
    Body(patch): Body<DevicePatch>,
) -> Result<Json<Device>> {
    device_admin::update(&api, &caller, &name, patch)
        .await
        .map(Json)
}

/// Drain a device
///
/// It finishes its task, and takes no other until it is resumed.
#[utoipa::path(
    post, path = "/v1/devices/{name}/drain", tag = "devices", security(("token" = ["admin"])), params(("name" = String, Path)),
    responses((status = 200, description = "The device", body = Device)),
)]
pub async fn drain_device(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
) -> Result<Json<Device>> {
    device_admin::set_drained(&api, &caller, &name, true)
        .await
        .map(Json)
}

/// Give a drained or quarantined device work again
#[utoipa::path(
    post, path = "/v1/devices/{name}/resume", tag = "devices", security(("token" = ["admin"])), params(("name" = String, Path)),
    responses((status = 200, description = "The device", body = Device)),
)]
pub async fn resume_device(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
) -> Result<Json<Device>> {
    device_admin::set_drained(&api, &caller, &name, false)
        .await
        .map(Json)
}

/// Reserve a device for a while
///
/// Until then it starts only those of your token's tasks that name it. A task under way goes on.
#[utoipa::path(
    put, path = "/v1/devices/{name}/reservation", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)), request_body = NewReservation,
    responses((status = 200, description = "The device", body = Device)),
)]
pub async fn reserve_device(
    api: State,
    Operator(caller): Operator,
    Path(name): Path<String>,
    body: Result<Body<NewReservation>>,
) -> Result<Json<Device>> {
    let Body(new) = not_found_first(caller.scope.check_device(&api.db, &name), body).await?;
    reservations::reserve(&api, &caller, &name, new)
        .await
        .map(Json)
}

/// End a device's reservation
#[utoipa::path(
    delete, path = "/v1/devices/{name}/reservation", tag = "devices", security(("token" = ["operator"])),
    params(("name" = String, Path)), responses((status = 204, description = "It takes any task again")),
)]
pub async fn end_reservation(
    api: State,
    Operator(caller): Operator,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    reservations::end(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Say that no secret shows on a device
///
/// A screen without elements cannot prove that a secret has gone, so its screenshots are withheld until this is said.
#[utoipa::path(
    post, path = "/v1/devices/{name}/reveal", tag = "devices", security(("token" = ["admin"])), params(("name" = String, Path)),
    responses((status = 204, description = "Its screenshots are given again")),
)]
pub async fn reveal_device(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    hidden::reveal(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Remove an offline device
#[utoipa::path(
    delete, path = "/v1/devices/{name}", tag = "devices", security(("token" = ["admin"])), params(("name" = String, Path)),
    responses((status = 204, description = "Its labels and settings are gone, and its name is free")),
)]
pub async fn remove_device(
    api: State,
    Admin(caller): Admin,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    device_admin::remove(&api, &caller, &name)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Take a screenshot
///
/// It needs no lease, and does not disturb a running task.
#[utoipa::path(
    get, path = "/v1/devices/{name}/screenshot", tag = "devices", security(("token" = ["viewer"])),
    params(("name" = String, Path), ScreenshotQuery),
    responses((
        status = 200, description = "The screen as it is now", content((Binary = "image/jpeg"), (Binary = "image/png")),
        headers(
            ("Tapfleet-Image-Size" = String, description = "The picture's size, such as `1280x800`"),
            ("Tapfleet-Logical-Size" = String, description = "The screen's size in the platform's layout units"),
            ("Tapfleet-Physical-Size" = String, description = "The screen's size in the pixels that targets use"),
            ("Tapfleet-Scale" = f64, description = "Multiply a point of the picture by this to get a target's point"),
        ),
    )),
)]
pub async fn get_screenshot(
    api: State,
    Viewer(caller): Viewer,
    Path(name): Path<String>,
    Query(query): Query<ScreenshotQuery>,
) -> Result<impl IntoResponse> {
    let (sizes, picture) =
        inspection::picture(&api, &caller.scope, &name, Subject::Screenshot(query)).await?;
    let headers = [
        (
            "content-type",
            query.format.unwrap_or_default().media_type().to_owned(),
        ),
        ("cache-control", "no-store".to_owned()),
        ("tapfleet-image-size", sizes.image.to_string()),
        ("tapfleet-logical-size", sizes.logical.to_string()),
        ("tapfleet-physical-size", sizes.physical.to_string()),
        ("tapfleet-scale", sizes.scale().to_string()),
    ];
    Ok((headers, picture))
}

/// List the elements on a device's screen
#[utoipa::path(
    get, path = "/v1/devices/{name}/elements", tag = "devices", security(("token" = ["viewer"])),
    params(("name" = String, Path), ElementQuery),
    responses((status = 200, description = "The elements, those of the window in front first", body = ElementList)),
)]
pub async fn list_elements(
    api: State,
    Viewer(caller): Viewer,
    Path(name): Path<String>,
    Query(query): Query<ElementQuery>,
) -> Result<Json<ElementList>> {
    if query.x.is_some() != query.y.is_some() {
        return Err(Invalid::new("", "x and y name a pixel: give both or neither").into());
    }
    inspection::read(&api, &caller.scope, &name, Subject::Elements(query))
        .await
        .map(Json)
}

/// List the apps that a device can launch
#[utoipa::path(
    get, path = "/v1/devices/{name}/apps", tag = "devices", security(("token" = ["viewer"])), params(("name" = String, Path)),
    responses((status = 200, description = "Aliases and ids, as the device has them now", body = AppList)),
)]
pub async fn list_device_apps(
    api: State,
    Viewer(caller): Viewer,
    Path(name): Path<String>,
) -> Result<Json<AppList>> {
    inspection::read(&api, &caller.scope, &name, Subject::Apps)
        .await
        .map(Json)
}

/// Follow a device's screen
///
/// Server-sent events: `frame` has a `LiveFrame` whenever the screen has changed, and `unavailable` a `Problem` when it
/// cannot be seen. The stream goes on after that.
#[utoipa::path(
    get, path = "/v1/devices/{name}/frames", tag = "devices", security(("token" = ["viewer"])),
    params(("name" = String, Path), FrameQuery),
    responses((status = 200, description = "The frames", content_type = "text/event-stream", body = String)),
)]
pub async fn stream_frames(
    api: State,
    Viewer(caller): Viewer,
    Path(name): Path<String>,
    Query(query): Query<FrameQuery>,
) -> Result<Response> {
    devices::get(&api, &caller.scope, &name).await?;
    let picture = ScreenshotQuery {
        display: query.display,
        max_edge: query.max_edge,
        quality: query.quality,
        ..ScreenshotQuery::default()
    };
    let interval = Duration::from_secs(1) / query.fps.unwrap_or(10);
    let events = frames::follow(api.0.clone(), caller.scope, name, picture, interval).map(
        |frame| match frame {
            Ok(frame) => Ok(Event::default()
                .event("frame")
                .data(json!(frame).to_string())),
            Err(error) => Ok(Event::default()
                .event("unavailable")
                .data(json!(error.problem()).to_string())),
        },
    );
    Ok(sse::respond(&api, events))
}

/// Find a picture on a device's screen, or wait for it
#[utoipa::path(
    post, path = "/v1/devices/{name}/image-search", tag = "devices", security(("token" = ["viewer"])),
    params(("name" = String, Path)), request_body = ImageSearch,
    responses((status = 200, description = "The best place, also when it is not good enough", body = ImageMatch)),
)]
pub async fn find_image(
    api: State,
    Viewer(caller): Viewer,
    Path(name): Path<String>,
    body: Result<Body<ImageSearch>>,
) -> Result<Json<ImageMatch>> {
    let Body(search) = not_found_first(caller.scope.check_device(&api.db, &name), body).await?;
    inspection::find_image(&api, &caller.scope, &name, search)
        .await
        .map(Json)
}

/// Get the position of a desktop's mouse pointer
#[utoipa::path(
    get, path = "/v1/devices/{name}/pointer", tag = "devices", security(("token" = ["viewer"])), params(("name" = String, Path)),
    responses((status = 200, description = "Where it is now", body = PointerPosition)),
)]
pub async fn get_pointer(
    api: State,
    Viewer(caller): Viewer,
    Path(name): Path<String>,
) -> Result<Json<PointerPosition>> {
    inspection::read(&api, &caller.scope, &name, Subject::Pointer)
        .await
        .map(Json)
}
