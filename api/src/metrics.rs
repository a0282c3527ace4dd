//! Prometheus metrics. Gauges are read from Postgres, and are the fleet's. The rest count what this
//! replica saw.

use prometheus_client::{
    encoding::text,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use sqlx::PgPool;
use tapfleet_protocol::{EventBody, wire_name};

use crate::error::{Error, Result};

type Labels = Vec<(&'static str, String)>;
type Seconds = Family<Labels, Histogram, fn() -> Histogram>;

pub struct Metrics {
    requests: Family<Labels, Counter>,
    entries: Family<Labels, Counter>,
    model_tokens: Family<Labels, Counter>,
    steps: Seconds,
    model_calls: Seconds,
}

impl Default for Metrics {
    fn default() -> Self {
        let seconds = || {
            Seconds::new_with_constructor(|| Histogram::new(exponential_buckets(0.025, 2.0, 14)))
        };
        let (requests, entries, model_tokens) = Default::default();
        Self {
            requests,
            entries,
            model_tokens,
            steps: seconds(),
            model_calls: seconds(),
        }
    }
}

impl Metrics {
    /// In the OpenMetrics text format.
    pub async fn render(&self, db: &PgPool) -> Result<String> {
        let mut registry = Registry::with_prefix("tapfleet");
        registry.register(
            "http_requests",
            "Requests, by their route and their status",
            self.requests.clone(),
        );
        registry.register(
            "audit_entries",
            "Audit entries, such as ended tasks, by their type",
            self.entries.clone(),
        );
        registry.register(
            "model_tokens",
            "Tokens that models read and wrote",
            self.model_tokens.clone(),
        );
        registry.register(
            "step_seconds",
            "How long steps took, without the model",
            self.steps.clone(),
        );
        registry.register(
            "model_seconds",
            "How long models took to answer",
            self.model_calls.clone(),
        );
        add_gauges(db, &mut registry).await?;

        let mut page = String::new();
        text::encode(&mut page, &registry).map_err(Error::internal)?;
        Ok(page)
    }

    pub fn count_request(&self, route: &str, status: u16) {
        self.requests
            .get_or_create(&vec![
                ("route", route.to_owned()),
                ("status", status.to_string()),
            ])
            .inc();
    }

    pub fn count_entries(&self, kind: &str, count: u64) {
        self.entries
            .get_or_create(&vec![("type", kind.to_owned())])
            .inc_by(count);
    }

    pub fn observe(&self, event: &EventBody) {
        let seconds = |millis: u32| f64::from(millis) / 1_000.0;
        match event {
            EventBody::Result(result) => {
                let outcome = if result.error.is_some() {
                    "failed"
                } else {
                    "succeeded"
                };
                self.steps
                    .get_or_create(&vec![("outcome", outcome.to_owned())])
                    .observe(seconds(result.timings.total_ms));
            }
            EventBody::ModelReplied {
                model,
                job,
                usage,
                duration_ms,
                ..
            } => {
                // The encoder writes a label's value as it is.
                let model = (
                    "model",
                    model.replace(|c: char| matches!(c, '"' | '\\') || c.is_control(), "_"),
                );
                self.model_calls
                    .get_or_create(&vec![model.clone(), ("job", wire_name(job))])
                    .observe(seconds(*duration_ms));
                for (direction, tokens) in [
                    ("input", usage.input_tokens),
                    ("output", usage.output_tokens),
                ] {
                    self.model_tokens
                        .get_or_create(&vec![model.clone(), ("direction", direction.to_owned())])
                        .inc_by(tokens);
                }
            }
            _ => {}
        }
    }
}

async fn add_gauges(db: &PgPool, registry: &mut Registry) -> Result<()> {
    let counts = sqlx::query!(
        r#"select 'tasks' as "of!", s as "status!", (select count(*) from tasks where status = s) as "count!"
           from unnest(array['queued', 'running', 'waiting', 'paused']) s
           union all select 'devices', s, (select count(*) from devices where status = s)
           from unnest(array['idle', 'busy', 'draining', 'unhealthy', 'offline']) s
           union all select 'webhook_deliveries', 'pending', count(*) from deliveries where next_at is not null"#
    );
    let counts = counts.fetch_all(db).await?;
    for (name, help) in [
        ("tasks", "Tasks that have not ended, by their status"),
        ("devices", "Devices, by their status"),
        ("webhook_deliveries", "Deliveries that are still to be made"),
    ] {
        let gauges = Family::<Labels, Gauge>::default();
        for row in counts.iter().filter(|row| row.of == name) {
            gauges
                .get_or_create(&vec![("status", row.status.clone())])
                .set(row.count);
        }
        registry.register(name, help, gauges);
    }
    let age = sqlx::query_scalar!(
        "select extract(epoch from now() - min(eligible_at))::bigint from tasks where queue_state = 'ready'"
    );
    let gauge = Gauge::<i64>::default();
    gauge.set(age.fetch_one(db).await?.unwrap_or(0));
    registry.register(
        "queue_age_seconds",
        "How long the oldest task that could start has waited",
        gauge,
    );
    Ok(())
}
