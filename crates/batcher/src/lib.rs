//! Serves the calls that arrive together with one piece of work. It never waits for more to come.

use std::time::Duration;

use tokio::{
    sync::{mpsc, oneshot},
    task::yield_now,
    time::timeout,
};

/// A batch takes no further call once it has this many items.
pub const MOST_ITEMS: usize = 128;
/// The next batch begins when the last has ended or has taken this long, so one that hangs holds up no other.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Batcher<Item, Answer, Error>(mpsc::UnboundedSender<Call<Item, Answer, Error>>);

/// A batch has panicked, or has given too few answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unanswered;

struct Call<Item, Answer, Error> {
    items: Vec<Item>,
    caller: oneshot::Sender<Result<Vec<Answer>, Error>>,
}

impl<Item, Answer, Error> Batcher<Item, Answer, Error>
where
    Item: Send + 'static,
    Answer: Send + 'static,
    Error: From<Unanswered> + Clone + Send + 'static,
{
    /// `serve` gives one answer for each item, in their order. It runs to its end even if its callers are dropped.
    pub fn start<Work>(serve: impl Fn(Vec<Item>) -> Work + Send + 'static) -> Self
    where
        Work: Future<Output = Result<Vec<Answer>, Error>> + Send + 'static,
    {
        let (sender, mut arriving) = mpsc::unbounded_channel::<Call<_, _, _>>();
        tokio::spawn(async move {
            while let Some(first) = arriving.recv().await {
                // Tasks that are ready to run may be about to call too.
                yield_now().await;
                let (mut items, mut callers) = (Vec::new(), Vec::new());
                let others = std::iter::from_fn(|| arriving.try_recv().ok());
                for call in std::iter::once(first).chain(others) {
                    callers.push((call.items.len(), call.caller));
                    items.extend(call.items);
                    if items.len() >= MOST_ITEMS {
                        break;
                    }
                }

                let work = serve(items);
                let served = tokio::spawn(async move {
                    let mut answers = work.await.map(Vec::into_iter);
                    for (count, caller) in callers {
                        let own = answers.as_mut().map(|all| all.take(count).collect());
                        let _ = caller.send(own.map_err(|error| error.clone()));
                    }
                });
                let _ = timeout(PATIENCE, served).await;
            }
        });
        Self(sender)
    }

    pub async fn run(&self, item: Item) -> Result<Answer, Error> {
        let mut answers = self.run_all(vec![item]).await?;
        Ok(answers.remove(0))
    }

    /// The items stay in one batch.
    pub async fn run_all(&self, items: Vec<Item>) -> Result<Vec<Answer>, Error> {
        let (count, (caller, answers)) = (items.len(), oneshot::channel());
        let _ = self.0.send(Call { items, caller });
        let answers = answers.await.map_err(|_| Unanswered)??;
        if answers.len() < count {
            return Err(Unanswered.into());
        }
        Ok(answers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn calls_that_come_together_share_a_batch_and_each_gets_its_own_answers() {
        let batcher = Batcher::<_, _, Unanswered>::start(async |items: Vec<usize>| {
            Ok(items.iter().map(|item| (*item, items.len())).collect())
        });
        let answers = tokio::join!(batcher.run_all(vec![7, 8]), batcher.run(9));
        assert_eq!(answers, (Ok(vec![(7, 3), (8, 3)]), Ok((9, 3))));
    }

    #[tokio::test]
    async fn a_call_that_a_batch_leaves_without_an_answer_fails() {
        let batcher = Batcher::start(async |_: Vec<()>| Ok(vec!["only one"]));
        let answers = tokio::join!(biased; batcher.run(()), batcher.run(()));
        assert_eq!(answers, (Ok("only one"), Err(Unanswered)));
    }

    #[tokio::test]
    async fn a_batch_that_hangs_holds_up_no_other() {
        let began = std::sync::Arc::new(tokio::sync::Notify::new());
        let beginning = began.clone();
        let batcher = Batcher::<_, _, Unanswered>::start(move |hangs: Vec<bool>| {
            beginning.notify_one();
            async move {
                match hangs[0] {
                    true => std::future::pending().await,
                    false => Ok(vec!["served"]),
                }
            }
        });
        let later = async {
            began.notified().await;
            batcher.run(false).await
        };
        tokio::select! {
            _ = batcher.run(true) => panic!("it cannot end"),
            answer = later => assert_eq!(answer, Ok("served")),
        }
    }
}
