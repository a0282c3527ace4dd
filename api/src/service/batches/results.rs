//! An ended batch as CSV: a line for each task, with its row, status, error and outputs.

use std::sync::Arc;

use futures::Stream;
use serde_json::Value;
use sqlx::types::Json;
use tapfleet_protocol::{Output, TaskError, Variables, spreadsheet};
use uuid::Uuid;

use crate::{
    Api,
    error::{Error, Result},
    scope::Scope,
};

/// Each may have half a megabyte of output.
const TASKS_AT_ONCE: i64 = 20;
const MOST_COLUMNS: i64 = 1_000;
const OWN_COLUMNS: [&str; 6] = ["row", "status", "error", "task", "device", "id"];

struct Columns {
    variables: Vec<String>,
    outputs: Vec<String>,
}

struct Line {
    id: Uuid,
    title: Option<String>,
    row: Option<String>,
    variables: Option<Json<Variables>>,
    status: String,
    error: Option<Json<TaskError>>,
    output: Json<Output>,
    device: Option<String>,
}

pub async fn csv(
    api: Arc<Api>,
    scope: &Scope,
    batch: Uuid,
) -> Result<impl Stream<Item = Result<String>> + use<>> {
    super::report::ended(&api, scope, batch).await?;
    let columns = Columns::of(&api, batch).await?;
    Ok(async_stream::try_stream! {
        yield spreadsheet::BYTE_ORDER_MARK.to_owned() + &spreadsheet::line(columns.headers());
        let mut after = Uuid::nil();
        while let lines @ [.., last] = &lines_after(&api, batch, after).await?[..] {
            after = last.id;
            yield lines.iter().map(|line| spreadsheet::line(columns.cells(line))).collect();
        }
    })
}

async fn lines_after(api: &Api, batch: Uuid, after: Uuid) -> Result<Vec<Line>> {
    let lines = sqlx::query_as!(
        Line,
        r#"select id, title, substring(title from '\[row (\d+)\]$') as row, request->'variables' as "variables: Json<Variables>",
               status, error as "error: Json<TaskError>", output as "output: Json<Output>", device
           from tasks where batch_id = $1 and id > $2 order by id limit $3"#,
        batch,
        after,
        TASKS_AT_ONCE
    );
    Ok(lines.fetch_all(&api.db).await?)
}

impl Columns {
    async fn of(api: &Api, batch: Uuid) -> Result<Self> {
        let keys = sqlx::query!(
            r#"select false as "is_output!", jsonb_object_keys(request->'variables') as "key!" from tasks where batch_id = $1
               union select true, jsonb_object_keys(output) from tasks where batch_id = $1 order by 1, 2 limit $2"#,
            batch,
            MOST_COLUMNS + 1
        );
        let keys = keys.fetch_all(&api.db).await?;
        if keys.len() as i64 > MOST_COLUMNS {
            let why = format!(
                "its tasks have over {MOST_COLUMNS} variables and outputs: get each task by itself"
            );
            return Err(Error::conflict("too_many_columns", why));
        }
        let named = |is_output| {
            keys.iter()
                .filter(|it| it.is_output == is_output)
                .map(|it| it.key.clone())
                .collect()
        };
        Ok(Self {
            variables: named(false),
            outputs: named(true),
        })
    }

    fn headers(&self) -> impl Iterator<Item = String> {
        let variable = |name: &String| {
            if OWN_COLUMNS.contains(&name.as_str()) {
                format!("input.{name}")
            } else {
                name.clone()
            }
        };
        let [row, status, error, task, device, id] = OWN_COLUMNS.map(str::to_owned);
        [row]
            .into_iter()
            .chain(self.variables.iter().map(variable))
            .chain([status, error])
            .chain(self.outputs.iter().map(|key| format!("output.{key}")))
            .chain([task, device, id])
    }

    fn cells(&self, line: &Line) -> impl Iterator<Item = String> {
        let variable = |name: &String| {
            line.variables
                .as_ref()
                .and_then(|variables| variables.get(name).cloned())
        };
        let output = |key: &String| match line.output.get(key)? {
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        };
        [line.row.clone()]
            .into_iter()
            .chain(self.variables.iter().map(variable))
            .chain([
                Some(line.status.clone()),
                line.error.as_ref().map(|error| error.0.to_string()),
            ])
            .chain(self.outputs.iter().map(output))
            .chain([
                line.title.clone(),
                line.device.clone(),
                Some(line.id.to_string()),
            ])
            .map(Option::unwrap_or_default)
    }
}
