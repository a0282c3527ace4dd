//! QuickJS, with the globals that Maestro gives to scripts. `prelude.js` is its other half.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rquickjs::context::EvalOptions;
use rquickjs::{Context, Ctx, Exception, Function, Object, Persistent, Runtime};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::error::ScriptError;
use crate::faker;
use crate::http::Http;
use crate::limits::{Limits, MB, Stop};
use crate::meter::Meter;

pub(crate) const STACK_BYTES: usize = 4 * MB;
const MAX_VALUE: usize = MB;
const MAX_LOG_LINES: usize = 100;
const MAX_LINE_CHARS: usize = 2000;

/// Maestro's wrapper: declarations stay in the script, and its last expression is its value.
pub(crate) const WRAPPER: &str = "(function () { return eval(arguments[0]) })";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evaluated {
    /// The result as Maestro puts it into a command's text.
    pub value: String,
    /// The first 100 lines of `console.log`, each cut at 2,000 characters.
    pub logs: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Input {
    pub(crate) text: String,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) copied_text: Option<String>,
}

/// What the prelude's entry points answer.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Value(String),
    Error {
        message: String,
        line: Option<usize>,
    },
    OutOfMemory {},
}

/// The evaluation under way, as the host's functions see it.
struct Current {
    meter: Arc<Meter>,
    logs: Vec<String>,
}

pub(crate) struct Interpreter {
    // Declared first, because it must be dropped before its runtime.
    entry_points: Persistent<Object<'static>>,
    context: Context,
    current: Rc<RefCell<Current>>,
    limits: Limits,
}

impl Interpreter {
    pub(crate) fn new(
        platform: &str,
        allowed_hosts: &[String],
        limits: Limits,
    ) -> Result<Self, ScriptError> {
        let meter = Arc::new(Meter::new(limits, CancellationToken::new()));
        let current = Rc::new(RefCell::new(Current {
            meter,
            logs: Vec::new(),
        }));
        let start = || {
            let runtime = Runtime::new()?;
            runtime.set_memory_limit(limits.memory_bytes);
            runtime.set_max_stack_size(STACK_BYTES);
            let watched = current.clone();
            runtime.set_interrupt_handler(Some(Box::new(move || {
                watched.borrow().meter.stop().is_some()
            })));

            let context = Context::full(&runtime)?;
            let entry_points = context.with(|ctx| {
                let host = host(&ctx, &current, Http::new(allowed_hosts, limits))?;
                host.set("platform", platform)?;
                host.set("evaluate", load(&ctx, WRAPPER)?)?;
                host.set(
                    "display",
                    load(&ctx, include_str!("display.js"))?.call::<_, Object>(())?,
                )?;
                load(&ctx, include_str!("locale.js"))?.call::<_, ()>(())?;
                let entry_points: Object = load(&ctx, include_str!("prelude.js"))?.call((host,))?;
                rquickjs::Result::Ok(Persistent::save(&ctx, entry_points))
            })?;
            rquickjs::Result::Ok((entry_points, context))
        };
        let (entry_points, context) = start().map_err(|error| {
            ScriptError::new(format!("JavaScript could not be started: {error}"))
        })?;
        Ok(Self {
            entry_points,
            context,
            current,
            limits,
        })
    }

    pub(crate) fn eval(&self, input: &Input, meter: Arc<Meter>) -> Result<Evaluated, ScriptError> {
        let input =
            serde_json::to_string(input).map_err(|error| ScriptError::new(error.to_string()))?;
        let value = self.call("run", &input, meter)?;
        if value.len() > MAX_VALUE {
            return Err(ScriptError::new(format!(
                "the script's result is longer than {} MB: end the script with a shorter value",
                MAX_VALUE / MB
            )));
        }
        let logs = std::mem::take(&mut self.current.borrow_mut().logs);
        Ok(Evaluated { value, logs })
    }

    fn call(
        &self,
        entry_point: &str,
        argument: &str,
        meter: Arc<Meter>,
    ) -> Result<String, ScriptError> {
        let within_limits = || match meter.stop() {
            Some(stop) => Err(ScriptError::new(stop.message(&self.limits))),
            None => Ok(()),
        };
        within_limits()?;
        meter.start();
        self.current.replace(Current {
            meter: meter.clone(),
            logs: Vec::new(),
        });

        let answer = self.context.with(|ctx| {
            let answer = self
                .entry_points
                .clone()
                .restore(&ctx)
                .and_then(|entry_points| {
                    entry_points
                        .get::<_, Function>(entry_point)?
                        .call::<_, String>((argument,))
                });
            ctx.catch();
            answer
        });
        // Promises settle before the next command, as in Maestro. Their failures are ignored there too.
        let runtime = self.context.runtime();
        while meter.stop().is_none() && runtime.is_job_pending() {
            self.context
                .with(|ctx| drop(ctx.drain_jobs().map_err(|error| error.into_value(&ctx))));
        }
        within_limits()?;

        // The prelude catches all that a script throws, unless no memory is left to describe it.
        match answer
            .ok()
            .and_then(|json| serde_json::from_str(&json).ok())
        {
            Some(Outcome::Value(value)) => Ok(value),
            Some(Outcome::Error { message, line }) => {
                Err(ScriptError::new(cut(&message)).at_line(line))
            }
            Some(Outcome::OutOfMemory {}) | None => {
                Err(ScriptError::new(Stop::Memory.message(&self.limits)))
            }
        }
    }
}

/// Evaluates the text of a function, in strict mode as Maestro's engine is.
pub(crate) fn load<'js>(ctx: &Ctx<'js>, text: &str) -> rquickjs::Result<Function<'js>> {
    let mut options = EvalOptions::default();
    options.filename = Some("tapfleet".to_owned());
    ctx.eval_with_options(text, options)
}

/// All that the prelude can ask of the world outside. Structured values cross as JSON.
fn host<'js>(
    ctx: &Ctx<'js>,
    current: &Rc<RefCell<Current>>,
    http: Http,
) -> rquickjs::Result<Object<'js>> {
    let host = Object::new(ctx.clone())?;

    let now = current.clone();
    let log = move |line: String| {
        let logs = &mut now.borrow_mut().logs;
        if logs.len() < MAX_LOG_LINES {
            logs.push(cut(&line));
        }
    };
    host.set("log", Function::new(ctx.clone(), log)?)?;

    let now = current.clone();
    let note = move || now.borrow().meter.note_clock_read();
    host.set("noteClockRead", Function::new(ctx.clone(), note)?)?;

    let now = current.clone();
    let note = move || now.borrow().meter.note_out_of_memory();
    host.set("noteOutOfMemory", Function::new(ctx.clone(), note)?)?;

    let now = current.clone();
    let request = move |ctx: Ctx<'js>, request: String| {
        let meter = now.borrow().meter.clone();
        http.send(&request, &meter)
            .map_err(|message| Exception::throw_message(&ctx, &message))
    };
    host.set("request", Function::new(ctx.clone(), request)?)?;

    let fake = |ctx: Ctx<'js>, name: String, arguments: String| {
        let arguments: Vec<Value> = serde_json::from_str(&arguments).unwrap_or_default();
        match faker::call(&name, &arguments) {
            Ok(value) => Ok(value.to_string()),
            Err(message) => Err(Exception::throw_message(&ctx, &message)),
        }
    };
    host.set("fake", Function::new(ctx.clone(), fake)?)?;
    let is_provider = |name: String| faker::is_provider(&name);
    host.set("isProvider", Function::new(ctx.clone(), is_provider)?)?;

    Ok(host)
}

fn cut(text: &str) -> String {
    match text.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
