//! Reads the screen's pixels, through shared memory where the server can share it.

use std::io::{Read, Seek};

use tapfleet_driver::DriverError;
use tapfleet_protocol::Rect;
use tapfleet_screen::Frame;
use x11rb::{
    connection::Connection,
    protocol::{
        shm,
        xproto::{self, ImageFormat, ImageOrder},
    },
};

use super::server::{Segment, X, XResult};

const ALL_PLANES: u32 = u32::MAX;

pub fn area(x: &mut X, area: Rect) -> XResult<Frame> {
    require_true_colour(x)?;
    let size = area.size();
    let bytes = Frame::byte_length(size).map_err(DriverError::from)?;
    let (left, top, width, height) = (
        area.x as i16,
        area.y as i16,
        size.width as u16,
        size.height as u16,
    );
    provide_segment(x, bytes)?;
    let pixels = match &mut x.segment {
        Segment::Shared { id, memory, .. } => {
            let format = ImageFormat::Z_PIXMAP.into();
            shm::get_image(
                &x.connection,
                x.root,
                left,
                top,
                width,
                height,
                ALL_PLANES,
                format,
                *id,
                0,
            )?
            .reply()?;
            let mut pixels = Vec::with_capacity(bytes);
            let unreadable = |error| {
                DriverError::Failed(format!(
                    "the capture cannot be read from shared memory: {error}"
                ))
            };
            memory
                .rewind()
                .and_then(|()| memory.take(bytes as u64).read_to_end(&mut pixels))
                .map_err(unreadable)?;
            pixels
        }
        _ => {
            xproto::get_image(
                &x.connection,
                ImageFormat::Z_PIXMAP,
                x.root,
                left,
                top,
                width,
                height,
                ALL_PLANES,
            )?
            .reply()?
            .data
        }
    };
    Ok(Frame::from_bgrx(size, size, pixels).map_err(DriverError::from)?)
}

fn provide_segment(x: &mut X, needed: usize) -> XResult<()> {
    match x.segment {
        Segment::Unavailable => return Ok(()),
        Segment::Shared { bytes, .. } if bytes >= needed => return Ok(()),
        Segment::Shared { id, .. } => shm::detach(&x.connection, id)?.check()?,
        Segment::Untried => {}
    }
    x.segment = create_segment(x, needed).unwrap_or(Segment::Unavailable);
    Ok(())
}

#[cfg(unix)]
fn create_segment(x: &X, bytes: usize) -> XResult<Segment> {
    let id = x.connection.generate_id()?;
    let created = shm::create_segment(&x.connection, id, bytes as u32, false)?.reply()?;
    Ok(Segment::Shared {
        id,
        memory: created.shm_fd.into(),
        bytes,
    })
}

/// Only a Unix socket can pass the memory.
#[cfg(not(unix))]
fn create_segment(_: &X, _: usize) -> XResult<Segment> {
    Ok(Segment::Unavailable)
}

fn require_true_colour(x: &X) -> XResult<()> {
    let setup = x.connection.setup();
    let depth = setup
        .roots
        .iter()
        .find(|screen| screen.root == x.root)
        .map_or(0, |screen| screen.root_depth);
    if matches!(depth, 24 | 32) && setup.image_byte_order == ImageOrder::LSB_FIRST {
        return Ok(());
    }
    Err(DriverError::Unsupported(format!(
        "the display has {depth} bits of colour: run it with 24, little-endian"
    ))
    .into())
}
