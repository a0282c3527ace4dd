//! `/worker/v1`, which is kept out of the public document.

use std::sync::Arc;

use axum::{
    Extension, Json, Router,
    body::Body,
    response::{Response, sse::Event},
    routing::{get, post, put},
};
use futures::TryStreamExt;
use tapfleet_protocol::{
    grouped::Call,
    privacy::{Hidden, HiddenUpdate},
    worker::{
        Assignment, Attach, Awaited, Budget, Claim, Entries, Fence, Heartbeat, HeartbeatReply,
        Instruction, Lesson, LessonSearch, Release, Wipe,
    },
};
use uuid::Uuid;

use super::{
    extract::{Path, State, Upload, WorkerBody},
    sse,
};
use crate::{
    Api,
    dispatch::{Worker, attach, presence},
    error::Result,
    service::{
        artifacts, experience, hidden, inspection, uploads,
        worker::{
            self as leases,
            group_commit::{self, Group, Replies},
            instructions, wipe,
        },
    },
};

pub fn routes(api: &Arc<Api>) -> Router<Arc<Api>> {
    Router::new()
        .route("/heartbeat", post(heartbeat))
        .route("/drain", post(drain))
        .route("/leave", post(leave))
        .route("/commands", get(commands))
        .route("/looks/{replica}/{id}", post(answer_inspection))
        .route("/devices/{name}", put(attach).delete(detach))
        .route("/devices/{name}/claims/{fence}", post(claim))
        .route("/leases/{fence}/events", post(record))
        .route("/leases/{fence}/artifacts/{name}", put(upload))
        .route("/leases/{fence}/artifacts/{name}/url", post(sign_upload))
        .route(
            "/leases/{fence}/artifacts/{name}/stored",
            post(confirm_upload),
        )
        .route("/leases/{fence}/wipe", post(report_wipe))
        .route("/tasks/{id}/artifacts/{name}", put(upload_late))
        .route("/leases/{fence}/apps/{digest}", get(download_app))
        .route("/leases/{fence}/hidden", post(save_hidden))
        .route("/leases/{fence}/lessons", post(search_lessons))
        .route("/leases/{fence}/instruction", post(instruction))
        .route("/leases/{fence}/release", post(release))
        .merge(group_route(Group::start(api.clone(), group_commit::claims)))
        .merge(group_route(Group::start(
            api.clone(),
            group_commit::records,
        )))
        .merge(group_route(Group::start(
            api.clone(),
            group_commit::successes,
        )))
}

fn group_route<C: Call>(group: Group<C>) -> Router<Arc<Api>> {
    let handler = post(serve_group::<C>).layer(Extension(Arc::new(group)));
    Router::new().route(&format!("/groups/{}", C::ROUTE), handler)
}

async fn serve_group<C: Call>(
    group: Extension<Arc<Group<C>>>,
    worker: Worker,
    WorkerBody(calls): WorkerBody<Vec<C>>,
) -> Result<Json<Replies<C>>> {
    group.serve(worker, calls).await.map(Json)
}

async fn heartbeat(
    api: State,
    worker: Worker,
    WorkerBody(beat): WorkerBody<Heartbeat>,
) -> Result<Json<HeartbeatReply>> {
    presence::heartbeat(&api, &worker, beat).await.map(Json)
}

async fn drain(api: State, worker: Worker) -> Result<Json<bool>> {
    presence::drain(&api, &worker).await.map(Json)
}

async fn leave(api: State, worker: Worker) -> Result<()> {
    presence::leave(&api, &worker, None).await
}

async fn commands(api: State, worker: Worker) -> Response {
    let commands = presence::commands(api.0.clone(), worker.id);
    sse::respond(
        &api,
        commands.map_ok(|command| Event::default().data(serde_json::json!(command).to_string())),
    )
}

async fn answer_inspection(
    api: State,
    worker: Worker,
    Path((replica, id)): Path<(Uuid, Uuid)>,
    Upload(answer): Upload,
) {
    api.bus
        .send_to(replica, inspection::answer_topic(worker.id, id), answer);
}

async fn attach(
    api: State,
    worker: Worker,
    Path(name): Path<String>,
    WorkerBody(body): WorkerBody<Attach>,
) -> Result<Json<Hidden>> {
    let facts = body.facts.clone();
    attach::attach(&api, &worker, &name, body).await?;
    hidden::of_device(&api, &name, &facts).await.map(Json)
}

async fn detach(api: State, worker: Worker, Path(name): Path<String>) -> Result<()> {
    presence::leave(&api, &worker, Some(&name)).await
}

async fn download_app(
    api: State,
    worker: Worker,
    Path((fence, digest)): Path<(Fence, String)>,
) -> Result<Body> {
    uploads::download(api.0, &worker, fence, &digest)
        .await
        .map(Body::from_stream)
}

async fn claim(
    api: State,
    worker: Worker,
    Path((name, fence)): Path<(String, Fence)>,
    WorkerBody(claim): WorkerBody<Claim>,
) -> Result<Json<Assignment>> {
    leases::claim::claim(&api, &worker, &name, fence, claim)
        .await
        .map(Json)
}

async fn record(
    api: State,
    worker: Worker,
    Path(fence): Path<Fence>,
    WorkerBody(entries): WorkerBody<Entries>,
) -> Result<Json<Option<Budget>>> {
    leases::record::record(&api, &worker, fence, entries.iter().collect())
        .await
        .map(Json)
}

async fn report_wipe(
    api: State,
    worker: Worker,
    Path(fence): Path<Fence>,
    WorkerBody(wipe): WorkerBody<Wipe>,
) -> Result<()> {
    wipe::report(&api, &worker, fence, wipe).await
}

async fn save_hidden(
    api: State,
    worker: Worker,
    Path(fence): Path<Fence>,
    WorkerBody(update): WorkerBody<HiddenUpdate>,
) -> Result<()> {
    hidden::save(&api, &worker, fence, update).await
}

async fn search_lessons(
    api: State,
    worker: Worker,
    Path(fence): Path<Fence>,
    WorkerBody(search): WorkerBody<LessonSearch>,
) -> Result<Json<Vec<Lesson>>> {
    experience::search(&api, &worker, fence, search)
        .await
        .map(Json)
}

async fn instruction(
    api: State,
    worker: Worker,
    Path(fence): Path<Fence>,
    WorkerBody(awaited): WorkerBody<Awaited>,
) -> Result<Json<Option<Instruction>>> {
    instructions::next(&api, &worker, fence, awaited)
        .await
        .map(Json)
}

async fn upload(
    api: State,
    worker: Worker,
    Path((fence, name)): Path<(Fence, String)>,
    Upload(bytes): Upload,
) -> Result<()> {
    artifacts::store(&api, &worker, fence, &name, bytes).await
}

async fn sign_upload(
    api: State,
    worker: Worker,
    Path((fence, name)): Path<(Fence, String)>,
) -> Result<Json<Option<String>>> {
    artifacts::sign_upload(&api, &worker, fence, &name)
        .await
        .map(Json)
}

async fn confirm_upload(
    api: State,
    worker: Worker,
    Path((fence, name)): Path<(Fence, String)>,
) -> Result<()> {
    artifacts::confirm_upload(&api, &worker, fence, &name).await
}

async fn upload_late(
    api: State,
    worker: Worker,
    Path((task, name)): Path<(Uuid, String)>,
    Upload(bytes): Upload,
) -> Result<()> {
    artifacts::store_late(&api, &worker, task, &name, bytes).await
}

async fn release(
    api: State,
    worker: Worker,
    Path(fence): Path<Fence>,
    WorkerBody(release): WorkerBody<Release>,
) -> Result<()> {
    leases::release::release(&api, &worker, fence, release).await
}
