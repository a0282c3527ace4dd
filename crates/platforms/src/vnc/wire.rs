//! The messages that a client sends, and the reading that several of a server's share. See RFC 6143.

use std::io;

use tapfleet_protocol::{Point, Rect, Size};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};

use crate::excerpt;

pub const RAW: i32 = 0;
pub const COPY_RECT: i32 = 1;
pub const ZRLE: i32 = 16;
pub const DESKTOP_SIZE: i32 = -223;
/// A server that may send the pointer's picture leaves it out of the screen.
pub const CURSOR: i32 = -239;
/// Only a virtual machine's server sends it. Its `x` is 0 while the machine's mouse takes steps, and not places.
pub const MOUSE_KIND: i32 = -257;

const MOST_TEXT_BYTES: u64 = 4_096;

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub type Stream = Box<dyn Duplex>;

/// Asks for the pixels of a [`Frame`](tapfleet_screen::Frame), in encodings that lose nothing.
pub fn preferences() -> Vec<u8> {
    let format = [
        0, 0, 0, 0, 32, 24, 0, 1, 0, 255, 0, 255, 0, 255, 16, 8, 0, 0, 0, 0,
    ];
    let encodings = [COPY_RECT, ZRLE, RAW, DESKTOP_SIZE, CURSOR, MOUSE_KIND].map(i32::to_be_bytes);
    [
        &format[..],
        &[2, 0, 0, encodings.len() as u8],
        encodings.as_flattened(),
    ]
    .concat()
}

/// For the area of this size at the top left: all of it, or what has changed in it.
pub fn update_request(size: Size, only_changes: bool) -> Vec<u8> {
    let area = [0, 0, size.width as u16, size.height as u16].map(u16::to_be_bytes);
    [&[3, only_changes.into()][..], area.as_flattened()].concat()
}

pub fn key_event(symbol: u32, is_down: bool) -> Vec<u8> {
    [[4, is_down.into(), 0, 0], symbol.to_be_bytes()].concat()
}

/// `buttons` has a bit for each that is down.
pub fn pointer_event(Point { x, y }: Point, buttons: u8) -> Vec<u8> {
    let place = [x, y].map(|it| (it.clamp(0, u16::MAX.into()) as u16).to_be_bytes());
    [&[5, buttons][..], place.as_flattened()].concat()
}

pub async fn read_point(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Point> {
    Ok(Point {
        x: from.read_u16().await?.into(),
        y: from.read_u16().await?.into(),
    })
}

pub async fn read_size(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Size> {
    Ok(Size {
        width: from.read_u16().await?.into(),
        height: from.read_u16().await?.into(),
    })
}

pub async fn read_rect(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Rect> {
    let (Point { x, y }, size) = (read_point(from).await?, read_size(from).await?);
    Ok(Rect {
        x,
        y,
        ..size.into()
    })
}

/// The start of a text that follows its length.
pub async fn read_text(from: &mut (impl AsyncRead + Unpin)) -> io::Result<String> {
    let length = u64::from(from.read_u32().await?);
    let mut start = vec![0; length.min(MOST_TEXT_BYTES) as usize];
    from.read_exact(&mut start).await?;
    skip(from, length.saturating_sub(MOST_TEXT_BYTES)).await?;
    Ok(excerpt(
        String::from_utf8_lossy(&start).trim_end_matches('\0'),
    ))
}

pub async fn skip(from: &mut (impl AsyncRead + Unpin), bytes: u64) -> io::Result<()> {
    let skipped = tokio::io::copy(&mut from.take(bytes), &mut tokio::io::sink()).await?;
    if skipped < bytes {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(())
}
