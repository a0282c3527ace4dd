//! A process that is started again whenever it has ended, as a service manager would do it.

use std::{sync::atomic::Ordering, time::Duration};

use futures::FutureExt;
use rustix::process::Signal;
use tapfleet_local::Service;
use tokio::{sync::Mutex, time::sleep};

use crate::link::Port;

#[derive(Default)]
pub struct Process {
    /// 0 while it is down.
    pub port: Port,
    running: Mutex<Option<Service>>,
}

impl Process {
    /// `start` gives the process and its port, or nothing if it could not start.
    pub async fn keep_up(&self, start: impl AsyncFn() -> Option<(Service, u16)>) {
        loop {
            let mut running = self.running.lock().await;
            if let Some(why) = running
                .as_mut()
                .and_then(|service| service.ended().now_or_never())
            {
                eprintln!("a process ended by itself: {why}");
                *running = None;
            }
            if running.is_none() {
                self.port.store(0, Ordering::Relaxed);
                *running = start()
                    .await
                    .inspect(|(_, port)| self.port.store(*port, Ordering::Relaxed))
                    .map(|it| it.0);
            }
            drop(running);
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// It stays frozen, or dead, until `lasting` is over.
    pub async fn suffer(&self, signal: Signal, lasting: impl Future) {
        let mut running = self.running.lock().await;
        running.iter().for_each(|service| service.signal(signal));
        if let Some(mut service) = running.take_if(|_| signal != Signal::STOP) {
            self.port.store(0, Ordering::Relaxed);
            service.ended().await;
        }
        lasting.await;
        running
            .iter()
            .for_each(|service| service.signal(Signal::CONT));
    }
}
