//! The handle to an interpreter on a thread of its own.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::error::ScriptError;
use crate::interpreter::{Evaluated, Input, Interpreter, STACK_BYTES};
use crate::limits::{Limits, MAX_TEXT, MB, Stop};
use crate::meter::Meter;

/// How long after its limit an interpreter that has not stopped is given up.
const GRACE: Duration = Duration::from_secs(2);
const WATCH_EVERY: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `android`, `ios` or `web`.
    pub platform: String,
    /// Where `http` may go: `example.com`, `example.com:8443` or `*.example.com`.
    pub allowed_hosts: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Script<'a> {
    pub text: &'a str,
    /// What errors call it, such as `login.js`.
    pub name: &'a str,
    pub env: &'a BTreeMap<String, String>,
    pub copied_text: Option<&'a str>,
}

type Job = Box<dyn FnOnce(Result<&Interpreter, &ScriptError>) + Send>;

/// One flow's scripts. They share `output`.
pub struct Engine {
    jobs: mpsc::Sender<Job>,
    limits: Limits,
    /// Cancelled when the engine is dropped or given up.
    ended: CancellationToken,
}

impl Engine {
    pub fn start(options: Options) -> Result<Self, ScriptError> {
        Self::start_with(options, Limits::default())
    }

    pub fn start_with(options: Options, limits: Limits) -> Result<Self, ScriptError> {
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::Builder::new()
            .name("javascript".to_owned())
            // The interpreter's limit leaves room for the Rust that a script calls at full depth.
            .stack_size(STACK_BYTES + 4 * MB)
            .spawn(move || {
                let interpreter =
                    Interpreter::new(&options.platform, &options.allowed_hosts, limits);
                for job in queue {
                    job(interpreter.as_ref());
                }
            })
            .map_err(|error| {
                ScriptError::new(format!(
                    "no thread could be started for JavaScript: {error}"
                ))
            })?;
        Ok(Self {
            jobs,
            limits,
            ended: CancellationToken::new(),
        })
    }

    /// Dropping the future interrupts the script.
    pub async fn eval(&self, script: Script<'_>) -> Result<Evaluated, ScriptError> {
        if script.text.len() > MAX_TEXT {
            let message = format!("the script is longer than {} MB: split it", MAX_TEXT / MB);
            return Err(ScriptError::new(message).in_script(script.name));
        }
        let input = Input {
            text: script.text.to_owned(),
            env: script.env.clone(),
            copied_text: script.copied_text.map(str::to_owned),
        };
        self.run(move |interpreter, meter| interpreter.eval(&input, meter))
            .await
            .map_err(|error| error.in_script(script.name))
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Interpreter, Arc<Meter>) -> Result<T, ScriptError> + Send + 'static,
    ) -> Result<T, ScriptError> {
        let gone =
            || ScriptError::new("the flow's JavaScript engine was lost to an earlier script");
        let meter = Arc::new(Meter::new(self.limits, self.ended.child_token()));
        let _interrupt_on_drop = meter.cancel.clone().drop_guard();
        let (reply, mut result) = oneshot::channel();
        let its_meter = meter.clone();
        let job: Job = Box::new(move |interpreter| {
            let interpreter = interpreter.map_err(Clone::clone);
            // The caller may have left.
            let _ = reply.send(interpreter.and_then(|interpreter| work(interpreter, its_meter)));
        });
        self.jobs.send(job).map_err(|_| gone())?;

        // QuickJS asks whether to stop once in 10,000 operations, and one operation can be slow.
        while !self.ended.is_cancelled() {
            if let Ok(result) = tokio::time::timeout(WATCH_EVERY, &mut result).await {
                return result.map_err(|_| gone())?;
            }
            if meter.computed() > self.limits.computing + GRACE {
                let stop = meter.stop().unwrap_or(Stop::Computing);
                self.ended.cancel();
                return Err(ScriptError::new(stop.message(&self.limits)));
            }
        }
        Err(gone())
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.ended.cancel();
    }
}
