//! A phone as the connections of one address share it.

use std::{
    io,
    net::Ipv4Addr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{Fault, Phone};

#[derive(Clone)]
pub struct Shared {
    pub phone: Arc<Mutex<Phone>>,
    pub unplugged: CancellationToken,
}

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Phone> {
        let mut phone = self.phone.lock().unwrap_or_else(PoisonError::into_inner);
        phone.catch_up();
        phone
    }

    /// Runs work until the phone is unplugged.
    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) {
        tokio::spawn(self.unplugged.clone().run_until_cancelled_owned(work));
    }

    /// Never returns while `fault` holds.
    pub async fn hang_on(&self, fault: Fault) {
        if self.lock().take_fault(fault) {
            std::future::pending::<()>().await;
        }
    }
}

pub async fn listen(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await
}
