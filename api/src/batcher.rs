//! Serves the requests that arrive together with one piece of work. It never waits for more to come.

use std::time::Duration;

use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};

use crate::error::{Error, Result};

const MOST_ITEMS: usize = 128;
/// The next batch begins when the last has ended or has taken this long, so one that hangs holds up no other.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Batcher<Item, Answer>(mpsc::UnboundedSender<(Item, oneshot::Sender<Result<Answer>>)>);

impl<Item: Send + 'static, Answer: Send + 'static> Batcher<Item, Answer> {
    /// `serve` gives one answer for each item, in their order. It runs to its end even if its requests are dropped.
    pub fn start<Work>(serve: impl Fn(Vec<Item>) -> Work + Send + 'static) -> Self
    where
        Work: Future<Output = Result<Vec<Answer>>> + Send + 'static,
    {
        Self::start_by_kind(|_, _| true, serve)
    }

    /// A batch is the oldest item, and all that are like it.
    pub fn start_by_kind<Work>(
        are_alike: fn(&Item, &Item) -> bool,
        serve: impl Fn(Vec<Item>) -> Work + Send + 'static,
    ) -> Self
    where
        Work: Future<Output = Result<Vec<Answer>>> + Send + 'static,
    {
        let (sender, mut arriving) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let mut waiting: Vec<(Item, _)> = Vec::new();
            while !waiting.is_empty() || arriving.recv_many(&mut waiting, 1).await > 0 {
                let room = MOST_ITEMS - waiting.len();
                waiting.extend(std::iter::from_fn(|| arriving.try_recv().ok()).take(room));
                let mut batch = vec![waiting.remove(0)];
                let alike = Vec::from_iter(
                    waiting.extract_if(.., |(item, _)| are_alike(&batch[0].0, item)),
                );
                batch.extend(alike);

                let (items, callers): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
                let work = serve(items);
                let served = tokio::spawn(async { answer(callers, work.await) });
                let _ = timeout(PATIENCE, served).await;
            }
        });
        Self(sender)
    }

    pub async fn run(&self, item: Item) -> Result<Answer> {
        let (caller, answer) = oneshot::channel();
        let _ = self.0.send((item, caller));
        let unanswered = |_| Error::internal("a batch ended without an answer");
        answer.await.map_err(unanswered)?
    }
}

fn answer<Answer>(callers: Vec<oneshot::Sender<Result<Answer>>>, answers: Result<Vec<Answer>>) {
    match answers {
        Ok(answers) => {
            for (caller, answer) in callers.into_iter().zip(answers) {
                let _ = caller.send(Ok(answer));
            }
        }
        Err(error) => {
            for caller in callers {
                let _ = caller.send(Err(error.clone()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::future::try_join_all;

    use super::*;

    #[tokio::test]
    async fn like_items_that_come_together_share_a_batch_and_each_gets_its_own_answer() {
        let batcher = Batcher::start_by_kind(
            |a, b| a % 2 == b % 2,
            async |items: Vec<usize>| Ok(items.iter().map(|item| (*item, items.len())).collect()),
        );
        let answers = try_join_all((0..5).map(|item| batcher.run(item))).await;
        assert_eq!(answers.unwrap(), [(0, 3), (1, 2), (2, 3), (3, 2), (4, 3)]);
    }

    #[tokio::test]
    async fn a_batch_that_hangs_holds_up_no_other() {
        let batcher = Batcher::start(async |hangs: Vec<bool>| match hangs[0] {
            true => std::future::pending().await,
            false => Ok(vec!["served"]),
        });
        let later = async {
            tokio::task::yield_now().await;
            batcher.run(false).await
        };
        tokio::select! {
            biased;
            _ = batcher.run(true) => panic!("it cannot end"),
            answer = later => assert_eq!(answer.unwrap(), "served"),
        }
    }
}
