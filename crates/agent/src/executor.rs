//! Takes steps. [`Executor::step`] shows a whole one.
//!
//! Steps nest: a dialog or a keyboard in a step's way is cleared by a step of its own, and while a question waits,
//! callers may send steps. All that can nest is in this file, and the modules below it only hand back what to do.

use std::time::Duration;

use futures::future::BoxFuture;
use serde_json::json;
use tapfleet_protocol::{
    Action, Answer, ErrorCode, EventBody, Phase, StepResult, Target, Verdict, quoted,
    worker::{Awaited, Instruction, SentAction},
};
use tokio::time::{Instant, sleep};
use tracing::Instrument;
use uuid::Uuid;

use crate::{
    context::Context,
    crash::CrashWatch,
    fault::{Fault, unless_step_fails},
    guard::{
        Popups, Ruling, StepGuard,
        permissions::{self, Dialog, Request},
        secrets::{SecretCheck, TrustedPlaces},
    },
    observer::TREE_INTERVAL,
    passwords::Passwords,
    perform::{
        Performer,
        ask_human::AskHuman,
        check::{self, Checked},
        condition,
    },
    person::Ask,
    planned::Planned,
    planner,
    recorder::Event,
    resolve::{
        self, Resolved, Search,
        obstacle::{self, Obstacle},
    },
    step_journal::{OpenStep, StepJournal},
    watchdog::{OUTAGE, Watchdog},
};

const MOST_REMEDIES: u32 = 4;
/// What is fading out gets this long to go, even before a step that does not wait for its target.
const GRACE: Duration = Duration::from_secs(1);
/// After this long, what the guard saw says nothing of the screen.
const STALE: Duration = Duration::from_secs(5);

pub struct Executor<'a> {
    pub cx: Context<'a>,
    journal: StepJournal,
    performer: Performer,
    passwords: Passwords,
    trusted_places: TrustedPlaces,
    popups: Popups,
    crashes: CrashWatch,
}

/// A step on its way to the device.
struct Pending {
    planned: Planned,
    /// A step that clears its way starts this again.
    began: Instant,
    guard: StepGuard,
    secret: SecretCheck,
}

impl Pending {
    fn new(planned: Planned) -> Self {
        Self {
            planned,
            began: Instant::now(),
            guard: StepGuard::default(),
            secret: SecretCheck::default(),
        }
    }
}

impl<'a> Executor<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        Self {
            journal: StepJournal::new(cx.assignment.steps_taken),
            performer: Performer::default(),
            passwords: Passwords::default(),
            trusted_places: TrustedPlaces::default(),
            popups: Popups::default(),
            crashes: CrashWatch::default(),
            cx,
        }
    }

    pub fn enter(&mut self, phase: Phase) {
        self.journal.enter(phase);
    }

    /// Takes a planner's step. Its own failure is in the result; an error is one that ends the task.
    ///
    /// A password is taken out of `planned`, so that its planner does not pass it on.
    pub fn take<'b>(
        &'b mut self,
        planned: &'b mut Planned,
    ) -> BoxFuture<'b, Result<StepResult, Fault>> {
        Box::pin(async move {
            let mut began = Instant::now();
            self.watchdog()
                .bound(resolve::prepare_targets(&mut self.cx, planned))
                .await?;
            let patience = self.observe(planned, &mut began).await?;
            let pending = Pending::new(Planned {
                patience,
                ..planned.clone()
            });
            self.traced_step(Pending { began, ..pending }).await
        })
    }

    /// Resolves, guards, journals the intent, performs and journals the result.
    async fn step(&mut self, mut pending: Pending) -> Result<StepResult, Fault> {
        let resolved = self.resolve_and_guard(&mut pending).await;
        let planned = &pending.planned;
        let resolved = match resolved.map_err(|fault| for_its_author(planned, fault)) {
            Err(fault) if !is_journalled_as_step(&fault) => return Err(fault),
            resolved => resolved,
        };

        let mut open = self
            .journal
            .record_intent(&mut self.cx, planned, resolved.as_ref().ok(), pending.began)
            .await?;
        let outcome = match resolved {
            Ok(resolved) => {
                self.watchdog()
                    .bound(self.perform(&pending, resolved, &mut open))
                    .await
            }
            Err(fault) => Err(fault),
        };
        let outcome = self.explain(planned, outcome).await;

        open.add_remarks(&self.cx);
        self.passwords
            .release_answers(&self.cx, &planned.step.action, &mut open.result);
        open.record_result(&mut self.cx, planned, pending.guard.concern(), outcome)
            .await
    }

    /// Boxed, since steps nest.
    fn traced_step(&mut self, pending: Pending) -> BoxFuture<'_, Result<StepResult, Fault>> {
        // Only the action's name, since its text may hold a secret.
        let span = tracing::info_span!(
            "step",
            step = self.journal.next_number(),
            action = json!(pending.planned.step.action)["action"].as_str()
        );
        Box::pin(self.step(pending).instrument(span))
    }

    /// Takes a step of the agent's own, before another step or during one.
    async fn take_aside(&mut self, planned: Planned) -> Result<StepResult, Fault> {
        let remarks = self.cx.reporter.take_remarks();
        let taken = self.traced_step(Pending::new(planned)).await;
        self.cx.reporter.restore_remarks(remarks);
        taken
    }

    /// Each part of a step is bounded by itself, so that a step which is cut short still gets its result.
    fn watchdog(&self) -> Watchdog<'a> {
        self.cx.watchdog.clone()
    }
}

// The parts of a step.
impl Executor<'_> {
    /// Waits until the screen is ready for a step, and gives how long the step may still wait for its target.
    async fn observe(
        &mut self,
        planned: &mut Planned,
        began: &mut Instant,
    ) -> Result<Duration, Fault> {
        unless_step_fails(
            self.watchdog()
                .bound(resolve::await_effect_before(&mut self.cx, planned))
                .await,
        )?;

        let mut patience = planned.patience;
        while permissions::are_answered_before(&self.cx, planned) {
            let watchdog = self.watchdog();
            if !watchdog
                .bound(permissions::await_target_or_dialog(
                    &mut self.cx,
                    planned,
                    patience,
                ))
                .await?
            {
                patience = Duration::ZERO;
            }
            let answer = self
                .watchdog()
                .bound(self.answer_to_dialog(permissions::named_target(planned)))
                .await;
            let Some(answer) = unless_step_fails(answer)?.flatten() else {
                break;
            };
            self.take_aside(answer).await?;
            *began = Instant::now();
        }

        self.watchdog()
            .bound(obstacle::await_suggestion(&mut self.cx, planned, patience))
            .await?;

        let mut search = Search::default();
        while let Some(scroll) = self
            .watchdog()
            .bound(search.next(&mut self.cx, planned))
            .await?
        {
            self.take_aside(scroll).await?;
            *began = Instant::now();
        }

        self.watchdog()
            .bound(self.passwords.hide(&mut self.cx, planned, patience))
            .await
    }

    /// Gives the step's input once the guard has passed it and nothing is in its way.
    async fn resolve_and_guard(&mut self, pending: &mut Pending) -> Result<Resolved, Fault> {
        let deadline = Instant::now() + pending.planned.patience.max(GRACE);
        let mut remedies_left = if obstacle::takes_remedies(&pending.planned) {
            MOST_REMEDIES
        } else {
            0
        };
        loop {
            let popups = self.popups;
            let mut resolved = self.watchdog().bound(self.pass_guard(pending)).await?;
            let Some(Obstacle { why, remedy }) = resolved.obstacle.take() else {
                self.watchdog()
                    .bound(self.guard_permission(&pending.planned, &resolved))
                    .await?;
                return Ok(resolved);
            };

            match remedy.filter(|_| remedies_left > 0) {
                Some(remedy) => {
                    let may_repeat = self.take_remedy(pending, *remedy).await?;
                    remedies_left = if may_repeat { remedies_left - 1 } else { 0 };
                }
                None if Instant::now() >= deadline => return Err(Fault::step(why)),
                None => {
                    sleep(TREE_INTERVAL).await;
                    self.cx.screen.distrust();
                }
            }
            self.popups = popups;
            let time_left = deadline.saturating_duration_since(Instant::now());
            pending.planned.patience = pending.planned.patience.min(time_left);
        }
    }

    /// An approval holds for one element on one screen, so the step is resolved again after each.
    async fn pass_guard(
        &mut self,
        Pending {
            planned,
            guard,
            secret,
            ..
        }: &mut Pending,
    ) -> Result<Resolved, Fault> {
        if let Some(flaw) = &planned.flaw {
            return Err(flaw.clone());
        }
        let action_id = planned.action_id();
        if let Some(ask) = self.popups.count(planned) {
            self.require(&ask, action_id).await?;
        }
        while let Some(ask) = secret
            .check(&mut self.cx, &mut self.trusted_places, planned)
            .await?
        {
            self.require(&ask, action_id).await?;
        }

        loop {
            let resolved = resolve::resolve(&mut self.cx, planned).await?;
            match guard.check(&mut self.cx, planned, &resolved).await? {
                Ruling::Pass => return Ok(resolved),
                Ruling::CheckAgain => {}
                Ruling::Ask(ask) => {
                    self.require(&ask, action_id).await?;
                }
                Ruling::HandOver(ask) => {
                    self.cx
                        .tell_recorder(Event::NeedsModel("it meets a captcha or a code"));
                    let said = quoted(&self.require(&ask, action_id).await?.unwrap_or_default());
                    return Err(Fault::refused(format!(
                        "captchas and codes are for a person, who answered {said}"
                    )));
                }
            }
        }
    }

    /// Says whether another remedy may follow. A second Back would leave the screen.
    async fn take_remedy(&mut self, pending: &mut Pending, remedy: Planned) -> Result<bool, Fault> {
        obstacle::name_numbers(&mut pending.planned);
        let is_scroll = matches!(remedy.step.action, Action::Scroll { .. });
        let has_moved = self.take_aside(remedy).await?.verdict == Some(Verdict::Progressed);

        // Its field may have been out of sight until now.
        self.watchdog()
            .bound(
                self.passwords
                    .hide(&mut self.cx, &mut pending.planned, Duration::ZERO),
            )
            .await?;
        pending.began = Instant::now();
        Ok(is_scroll && has_moved)
    }

    async fn perform(
        &mut self,
        pending: &Pending,
        resolved: Resolved,
        open: &mut OpenStep,
    ) -> Result<(), Fault> {
        let planned = &pending.planned;
        let resolved = self
            .after_outage(planned, resolved, open.resolved_at)
            .await?;
        let result = &mut open.result;

        match &planned.step.action {
            Action::AskHuman {
                question,
                into,
                secret,
            } => {
                let step =
                    AskHuman::new(&mut self.cx, planned, question, into.clone(), *secret).await;
                let said = self.require(&step.ask, planned.action_id()).await?;
                step.accept(
                    &mut self.cx,
                    &mut self.passwords,
                    &mut self.trusted_places,
                    said,
                    result,
                )
                .await
            }
            Action::WaitFor {
                target,
                visible,
                timeout_ms,
            }
            | Action::Assert {
                target,
                visible,
                timeout_ms,
            } => {
                let patience = Duration::from_millis((*timeout_ms).into());
                let note = self.check(planned, target, *visible, patience).await??;
                result.notes.extend(note);
                Ok(())
            }
            Action::If {
                target,
                visible,
                timeout_ms,
                platform,
                comparison,
                ..
            } => {
                let mut holds = condition::holds(&self.cx, *platform, comparison.as_ref())?;
                if let Some(target) = target.as_ref().filter(|_| holds) {
                    // The screen from before the last input would choose the wrong branch.
                    self.cx.screen.await_reaction(target.is_visual()).await?;
                    let patience = Duration::from_millis((*timeout_ms).into());
                    holds = self
                        .check(planned, target, *visible, patience)
                        .await?
                        .is_ok();
                }
                result.holds = Some(holds);
                Ok(())
            }
            _ => {
                let destination = pending.secret.destination();
                self.performer
                    .perform(&mut self.cx, planned, resolved, destination, result)
                    .await
            }
        }
    }

    /// The screen may have moved on while the intent waited, and input must go to the element that the journal names.
    async fn after_outage(
        &mut self,
        planned: &Planned,
        resolved: Resolved,
        resolved_at: Instant,
    ) -> Result<Resolved, Fault> {
        self.cx.watchdog.may_send().await?;
        let age = resolved_at.elapsed();
        if age > STALE && planned.is_models() && !resolved.inputs.is_empty() {
            return Err(Fault::step(
                "nothing was sent, since the API could not be reached and the screen may have changed",
            ));
        }

        let Some(element) = resolved.element.as_ref().filter(|_| age > OUTAGE) else {
            return Ok(resolved);
        };
        match resolve::resolve(&mut self.cx, planned).await? {
            again if again.element == resolved.element => Ok(again),
            _ => Err(Fault::step(format!(
                "{element} went away while the API could not be reached"
            ))),
        }
    }

    /// A crash is the better explanation of a step that failed, and an alert on the screen may be.
    async fn explain(
        &mut self,
        planned: &Planned,
        outcome: Result<(), Fault>,
    ) -> Result<(), Fault> {
        let outcome = outcome.map_err(|fault| for_its_author(planned, fault));
        if let Ok(()) | Err(Fault::Step(_)) = outcome {
            self.watchdog()
                .bound(self.crashes.check(&mut self.cx, &planned.step.action))
                .await?;
        }
        outcome.map_err(|fault| fault.with_alerts(self.cx.screen.last_tree().as_deref()))
    }
}

// Permission dialogs.
impl Executor<'_> {
    /// The step that answers a permission dialog, if one shows and `own` is no target inside it.
    pub async fn answer_to_dialog(
        &mut self,
        own: Option<&Target>,
    ) -> Result<Option<Planned>, Fault> {
        let Some(dialog) = Dialog::showing(&mut self.cx, own).await? else {
            return Ok(None);
        };
        let refusal = self.refusal_to_grant(&dialog.request, None).await?;
        Ok(Some(dialog.answer(refusal)))
    }

    /// Runs a check, and answers the dialogs that come while it waits. Gives its note, or why it has not passed.
    async fn check(
        &mut self,
        planned: &Planned,
        target: &Target,
        visible: bool,
        mut patience: Duration,
    ) -> Result<Result<Option<String>, Fault>, Fault> {
        loop {
            let began = Instant::now();
            match check::check(&mut self.cx, planned, target, visible, patience).await? {
                Checked::Passed(note) => return Ok(Ok(note)),
                Checked::Failed(why) => return Ok(Err(why)),
                Checked::Interrupted => {}
            }
            patience = patience.saturating_sub(began.elapsed());
            if let Some(answer) = self.answer_to_dialog(Some(target)).await? {
                self.take_aside(answer).await?;
            }
        }
    }

    /// A model that presses the granting button by itself gets no more than the policy would have given.
    async fn guard_permission(
        &mut self,
        planned: &Planned,
        resolved: &Resolved,
    ) -> Result<(), Fault> {
        let Some((request, screen)) =
            permissions::granted_by(&mut self.cx, planned, resolved).await?
        else {
            return Ok(());
        };
        if let Some(why) = self.refusal_to_grant(&request, planned.action_id()).await? {
            return Err(Fault::refused(format!(
                "that grants a permission, and {why}"
            )));
        }
        // A person may have taken their time.
        if self.cx.screen.observe().await?.fingerprint() != screen {
            return Err(Fault::step(
                "nothing was sent, since the screen has changed since the permission was approved",
            ));
        }
        Ok(())
    }

    async fn refusal_to_grant(
        &mut self,
        request: &Request,
        action_id: Option<Uuid>,
    ) -> Result<Option<&'static str>, Fault> {
        if let Some(why) = request.refusal(&self.cx).await? {
            return Ok(Some(why));
        }
        let answer = self.ask(&request.question(), action_id).await?;
        Ok((answer.approve != Some(true)).then_some(permissions::SAID_NO))
    }
}

// Waiting for a person, who may use the device meanwhile.
impl Executor<'_> {
    /// Gives the answer, which may be a refusal. `action_id` is the sent action that the question is about.
    pub async fn ask(&mut self, ask: &Ask, action_id: Option<Uuid>) -> Result<Answer, Fault> {
        if let Some(answer) = self
            .cx
            .person
            .answer_by_policy(ask, self.cx.watchdog.is_taken_over())?
        {
            return Ok(answer);
        }

        let id = Uuid::now_v7();
        let screenshot = self
            .cx
            .reporter
            .store_screen(&mut self.cx.screen, format!("question-{id}.jpg"))
            .await;
        let waiting = EventBody::Waiting {
            question: Box::new(ask.to_question(id, action_id, screenshot)),
        };
        while let Err(fault) = self.cx.reporter.record(waiting.clone()).await {
            match fault {
                Fault::Deferred => self.wait_for_resume().await?,
                fault => return Err(fault),
            }
        }

        let Some(answer) = self.serve_callers(Awaited::Answer(id)).await? else {
            return Err(Fault::task(
                ErrorCode::Unanswered,
                format!("nobody answered within wait_timeout_s: {}", ask.text),
            ));
        };
        self.cx.person.hear(ask, &answer);
        Ok(answer)
    }

    /// Like [`Executor::ask`], but a refusal ends the task. Gives the answer's text.
    pub async fn require(
        &mut self,
        ask: &Ask,
        action_id: Option<Uuid>,
    ) -> Result<Option<String>, Fault> {
        ask.granted(self.ask(ask, action_id).await?)
    }

    pub async fn wait_for_resume(&mut self) -> Result<(), Fault> {
        match self.serve_callers(Awaited::Resumption).await? {
            Some(_) => Ok(()),
            None => Err(Fault::task(
                ErrorCode::Unanswered,
                "nobody resumed the task within its wait_timeout_s",
            )),
        }
    }

    /// Takes what callers send, until the task may go on. There is no answer if the time for one runs out.
    async fn serve_callers(&mut self, awaited: Awaited) -> Result<Option<Answer>, Fault> {
        let watchdog = self.watchdog();
        let was_taken_over = watchdog.is_taken_over();
        let remarks = self.cx.reporter.take_remarks();
        watchdog.set_taken_over(true);

        let serving = async {
            loop {
                match self.cx.env.api.instruction(awaited).await? {
                    Instruction::Act(sent) => self.take_sent(&sent).await?,
                    Instruction::GoOn(answer) => return Ok(Some(*answer)),
                    Instruction::GiveUp => return Ok(None),
                }
            }
        };
        let served = watchdog.excuse(serving).await;

        watchdog.set_taken_over(was_taken_over);
        self.cx.reporter.restore_remarks(remarks);
        self.cx.screen.distrust();
        served
    }

    async fn take_sent(&mut self, sent: &SentAction) -> Result<(), Fault> {
        let mut planned = planner::from_caller(&self.cx, sent);
        // What a person has allowed the task is not allowed to an agent that takes it over.
        let policy = self.cx.person.policy();
        if sent.is_agents {
            self.cx.person.set_policy(policy.without_loosening());
        }
        let taken = self.take(&mut planned).await;
        self.cx.person.set_policy(policy);

        let failure = match taken {
            Ok(result) => result
                .error
                .map(|error| format!(", which failed: {}", error.message))
                .unwrap_or_default(),
            Err(Fault::Deferred) => return Ok(()),
            Err(fault) => return Err(fault),
        };
        self.cx
            .tell_recorder(Event::NeedsModel("someone took the device over"));
        self.cx.person.note_intervention(format!(
            "{}: {}{failure}",
            sent.sender,
            planned.in_words()
        ));
        Ok(())
    }
}

/// A miss and a refusal are journalled as a step that sent nothing.
fn is_journalled_as_step(fault: &Fault) -> bool {
    match fault {
        Fault::Step(_) => true,
        Fault::Task(error) => error.code == ErrorCode::Denied,
        _ => false,
    }
}

/// A model that fails a caller's action fails only that: the caller hears of it, and tries something else.
fn for_its_author(planned: &Planned, fault: Fault) -> Fault {
    match fault {
        Fault::Task(error)
            if planned.action_id().is_some()
                && matches!(error.code, ErrorCode::ModelError | ErrorCode::MaxTokens) =>
        {
            Fault::Step(error)
        }
        other => other,
    }
}
