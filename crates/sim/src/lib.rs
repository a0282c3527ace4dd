//! Simulated phones, with a few small working apps, that speak adbd's protocol and WebDriverAgent's HTTP.
//!
//! They are written from the protocols alone and share no code with the drivers. They show that the wire is right,
//! not how hardware behaves.

mod android;
mod apps;
mod fault;
mod ios;
mod page;
mod paint;
mod phone;
mod touch;
mod webdriver;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

pub use fault::Fault;
pub use phone::{Lock, Phone, Platform, Record, Spec};
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};
pub use touch::{Gesture, GestureKind};

/// A phone that is being served on loopback. Dropping it unplugs it.
pub struct Sim {
    pub address: SocketAddr,
    phone: Shared,
    _plug: DropGuard,
}

#[derive(Clone)]
struct Shared {
    phone: Arc<Mutex<Phone>>,
    unplugged: CancellationToken,
}

impl Sim {
    /// Port 0 picks a free one.
    pub async fn start(spec: Spec, port: u16) -> io::Result<Self> {
        Self::serve(Arc::new(Mutex::new(Phone::new(spec))), port).await
    }

    /// The same phone at another address, as when it is on USB and Wi-Fi at once.
    pub async fn second_route(&self) -> io::Result<Self> {
        Self::serve(self.phone.phone.clone(), 0).await
    }

    pub fn phone(&self) -> MutexGuard<'_, Phone> {
        self.phone.lock()
    }

    async fn serve(phone: Arc<Mutex<Phone>>, port: u16) -> io::Result<Self> {
        let (listener, phone) = (
            listen(port).await?,
            Shared {
                phone,
                unplugged: CancellationToken::new(),
            },
        );
        let (address, platform) = (listener.local_addr()?, phone.lock().spec.platform);
        match platform {
            Platform::Android => android::serve(&phone, listener).await?,
            Platform::Ios => {
                phone.spawn(axum::serve(listener, ios::router(phone.clone())).into_future())
            }
        }
        Ok(Self {
            address,
            _plug: phone.unplugged.clone().drop_guard(),
            phone,
        })
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Phone> {
        let mut phone = self.phone.lock().unwrap_or_else(PoisonError::into_inner);
        phone.catch_up();
        phone
    }

    /// Runs work until the phone is unplugged.
    fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) {
        tokio::spawn(self.unplugged.clone().run_until_cancelled_owned(work));
    }

    /// Never returns while `fault` holds.
    async fn hang_on(&self, fault: Fault) {
        if self.lock().suffers(fault) {
            std::future::pending::<()>().await;
        }
    }
}

async fn listen(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await
}
