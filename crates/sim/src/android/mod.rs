//! An Android phone, as adbd shows it.

mod adbd;
mod hierarchy;
mod input;
mod packages;
mod process;
mod programs;
mod services;
mod shell;
mod uiautomator2;

use std::io;

use tokio::net::TcpListener;

use crate::{Shared, listen};

pub(crate) async fn serve(phone: &Shared, listener: TcpListener) -> io::Result<()> {
    let instrumentation = listen(0).await?;
    let (phone, instrumentation_address) = (phone.clone(), instrumentation.local_addr()?);
    phone.spawn(axum::serve(instrumentation, uiautomator2::router(phone.clone())).into_future());
    phone.clone().spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            phone.spawn(adbd::serve_connection(
                phone.clone(),
                socket,
                instrumentation_address,
            ));
        }
    });
    Ok(())
}
