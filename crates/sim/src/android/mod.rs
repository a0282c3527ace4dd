//! An Android phone, as adbd shows it.

mod adbd;
mod dumpsys;
mod emulator;
mod helper;
mod hierarchy;
mod input;
mod packages;
mod process;
mod programs;
mod selector;
mod services;
mod settings;
mod shell;
mod sync;
mod uiautomator2;
mod uinput;
mod views;

use std::io;

use tokio::net::TcpListener;

use crate::{Shared, listen};

pub(crate) async fn serve(phone: &Shared, listener: TcpListener) -> io::Result<()> {
    let (phone, appiums, helpers) = (phone.clone(), listen(0).await?, listen(0).await?);
    let servers = services::Servers {
        appiums: appiums.local_addr()?,
        helpers: helpers.local_addr()?,
    };
    phone.spawn(axum::serve(appiums, uiautomator2::router(phone.clone())).into_future());
    phone.spawn(axum::serve(helpers, helper::router(phone.clone())).into_future());
    phone.clone().spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            phone.spawn(adbd::serve_connection(phone.clone(), socket, servers));
        }
    });
    Ok(())
}
