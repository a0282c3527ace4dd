//! Borrows the clipboard for a paste, and puts back all that it held.

use std::{
    os::fd::AsFd,
    sync::{Arc, Mutex},
    time::Duration,
};

use tapfleet_driver::DriverError;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::unix::pipe,
    sync::{
        mpsc::{UnboundedReceiver, unbounded_channel},
        watch,
    },
    time::timeout,
};
use wayland_client::{
    Connection, Dispatch, Proxy, QueueHandle, event_created_child, protocol::wl_seat::WlSeat,
};
use wayland_protocols_wlr::data_control::v1::client::{
    zwlr_data_control_device_v1::{self as device, ZwlrDataControlDeviceV1 as Device},
    zwlr_data_control_manager_v1::ZwlrDataControlManagerV1 as Manager,
    zwlr_data_control_offer_v1::{self as offer, ZwlrDataControlOfferV1 as Offer},
    zwlr_data_control_source_v1::{self as source, ZwlrDataControlSourceV1 as Source},
};

use super::compositor::{Compositor, Events};
use crate::{Result, lock};

const MOST_BYTES: usize = 15 << 20;
const TEXT_FORMATS: [&str; 3] = ["text/plain;charset=utf-8", "text/plain", "UTF8_STRING"];
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(3);
/// An application may ask for several formats, one after another.
const LAST_READ: Duration = Duration::from_millis(100);

/// Each format with its bytes.
type Content = Vec<(String, Arc<[u8]>)>;

pub struct Clipboard {
    manager: Manager,
    device: Device,
    current: Current,
    /// During a paste: what it held, and our text, which is alive until something else is copied.
    borrowed: Mutex<Option<(Content, Source)>>,
}

/// What the clipboard offers now.
#[derive(Clone, Default)]
struct Current(Arc<Mutex<Option<Offer>>>);

#[derive(Default)]
struct Formats(Mutex<Vec<String>>);

impl Clipboard {
    pub fn bind(compositor: &Compositor, seat: &WlSeat) -> Result<Self> {
        let (manager, current): (Manager, _) = (compositor.bind(1..=1)?, Current::default());
        Ok(Self {
            device: manager.get_data_device(seat, &compositor.queue, current.clone()),
            manager,
            current,
            borrowed: Mutex::default(),
        })
    }

    pub async fn paste(
        &self,
        compositor: &Compositor,
        text: &str,
        shortcut: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        self.restore(compositor).await?;
        let held = self.read(compositor).await?;
        let bytes = Arc::<[u8]>::from(text.as_bytes());
        let (source, mut reads) = self.offer(
            compositor,
            TEXT_FORMATS.map(|it| (it.to_owned(), bytes.clone())).into(),
        );
        *lock(&self.borrowed) = Some((held, source));
        compositor.sync().await?;

        // A clipboard manager reads it at once, which is no sign of the paste.
        await_last_read(&mut reads).await;
        shortcut.await?;
        let was_read = matches!(timeout(TRANSFER_TIMEOUT, reads.changed()).await, Ok(Ok(())));
        await_last_read(&mut reads).await;
        self.restore(compositor).await?;
        let unread = "no application took the pasted text: check that a field has the focus";
        was_read
            .then_some(())
            .ok_or_else(|| DriverError::Failed(unread.to_owned()))
    }

    pub async fn restore(&self, compositor: &Compositor) -> Result<()> {
        let borrowed = lock(&self.borrowed).take();
        match borrowed.filter(|(_, ours)| ours.is_alive()) {
            Some((held, _)) if held.is_empty() => self.device.set_selection(None),
            Some((held, _)) => drop(self.offer(compositor, held)),
            None => {}
        }
        compositor.sync().await
    }

    async fn read(&self, compositor: &Compositor) -> Result<Content> {
        let Some(offer) = lock(&self.current.0).clone() else {
            return Ok(Vec::new());
        };
        let unkept = |why: String| {
            DriverError::Failed(format!(
                "the clipboard {why}, so it could not be put back and nothing was pasted: clear it"
            ))
        };
        let formats = offer.data::<Formats>().map(|it| lock(&it.0).clone());
        let (mut content, mut room) = (Content::new(), MOST_BYTES);
        for format in formats.unwrap_or_default() {
            let unreadable = |error| unkept(format!("cannot be read ({error})"));
            let (theirs, ours) = pipe::pipe().map_err(unreadable)?;
            offer.receive(
                format.clone(),
                theirs.into_blocking_fd().map_err(unreadable)?.as_fd(),
            );
            compositor.sync().await?;

            let (mut bytes, mut limited) = (Vec::new(), ours.take(room as u64 + 1));
            let read = timeout(TRANSFER_TIMEOUT, limited.read_to_end(&mut bytes)).await;
            let length = read
                .map_err(|_| unkept("does not answer".to_owned()))?
                .map_err(unreadable)?;
            room = room
                .checked_sub(length)
                .ok_or_else(|| unkept("holds over 15 MiB".to_owned()))?;
            content.push((format, bytes.into()));
        }
        Ok(content)
    }

    /// The receiver hears of each time that it is read.
    fn offer(&self, compositor: &Compositor, content: Content) -> (Source, watch::Receiver<()>) {
        let ((sender, requests), (was_read, reads)) = (unbounded_channel(), watch::channel(()));
        let source = self.manager.create_data_source(&compositor.queue, sender);
        for (format, _) in &content {
            source.offer(format.clone());
        }
        self.device.set_selection(Some(&source));
        let serving = serve(source.clone(), content, requests, was_read);
        tokio::spawn(compositor.closed.clone().run_until_cancelled_owned(serving));
        (source, reads)
    }
}

async fn await_last_read(reads: &mut watch::Receiver<()>) {
    while let Ok(Ok(())) = timeout(LAST_READ, reads.changed()).await {}
}

async fn serve(
    source: Source,
    content: Content,
    mut requests: UnboundedReceiver<source::Event>,
    was_read: watch::Sender<()>,
) {
    while let Some(source::Event::Send { mime_type, fd }) = requests.recv().await {
        let bytes = content
            .iter()
            .find(|(format, _)| *format == mime_type)
            .map(|(_, bytes)| bytes.clone());
        if let (Some(bytes), Ok(mut to)) = (bytes, pipe::Sender::from_owned_fd(fd)) {
            tokio::spawn(async move { to.write_all(&bytes).await });
        }
        was_read.send_replace(());
    }
    source.destroy();
}

impl Dispatch<Device, Current> for Events {
    fn event(
        _: &mut Self,
        _: &Device,
        event: device::Event,
        current: &Current,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let device::Event::Selection { id } = event
            && let Some(old) = std::mem::replace(&mut *lock(&current.0), id)
        {
            old.destroy();
        }
    }

    event_created_child!(Events, Device, [device::EVT_DATA_OFFER_OPCODE => (Offer, Formats::default())]);
}

impl Dispatch<Offer, Formats> for Events {
    fn event(
        _: &mut Self,
        _: &Offer,
        event: offer::Event,
        formats: &Formats,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let offer::Event::Offer { mime_type } = event {
            lock(&formats.0).push(mime_type);
        }
    }
}
