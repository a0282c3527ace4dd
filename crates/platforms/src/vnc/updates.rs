//! Reads what a server sends, and keeps the copy of its screen up to date.

use std::convert::Infallible;

use anyhow::{Context, bail, ensure};
use tapfleet_protocol::Rect;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    sync::{Mutex, watch},
};

use super::{
    framebuffer::{Framebuffer, Machine},
    wire, zrle,
};

const UPDATE: u8 = 0;
const COLOUR_MAP: u8 = 1;
const BELL: u8 = 2;
const CLIPBOARD: u8 = 3;

/// `updated` hears of each update, and `screen` is locked while one is half drawn.
pub async fn follow(
    mut from: impl AsyncRead + Unpin,
    screen: &Mutex<Framebuffer>,
    updated: &watch::Sender<()>,
) -> anyhow::Result<Infallible> {
    let mut zrle = zrle::Decoder::default();
    loop {
        match from.read_u8().await? {
            UPDATE => {
                wire::skip(&mut from, 1).await?;
                let (count, mut screen) = (from.read_u16().await?, screen.lock().await);
                for _ in 0..count {
                    read_area(&mut from, &mut screen, &mut zrle).await?;
                }
                updated.send_replace(());
            }
            COLOUR_MAP => {
                wire::skip(&mut from, 3).await?;
                let colours = u64::from(from.read_u16().await?);
                wire::skip(&mut from, 6 * colours).await?;
            }
            BELL => {}
            CLIPBOARD => {
                wire::skip(&mut from, 3).await?;
                wire::read_text(&mut from).await?;
            }
            other => bail!("it sent a message of the unknown type {other}"),
        }
    }
}

async fn read_area(
    from: &mut (impl AsyncRead + Unpin),
    screen: &mut Framebuffer,
    zrle: &mut zrle::Decoder,
) -> anyhow::Result<()> {
    let (area, encoding) = (wire::read_rect(from).await?, from.read_i32().await?);
    match encoding {
        wire::DESKTOP_SIZE => return screen.resize(area.size()),
        wire::MOUSE_KIND => {
            screen.machine = Machine::Virtual {
                has_tablet: area.x != 0,
            };
            return Ok(());
        }
        wire::CURSOR => {
            let mask = u64::from(area.width.div_ceil(8)) * u64::from(area.height);
            return Ok(wire::skip(from, 4 * area.area() + mask).await?);
        }
        _ => screen.check(area)?,
    }

    let pixels = match encoding {
        wire::COPY_RECT => return screen.copy(wire::read_point(from).await?, area),
        wire::RAW => read_bytes(from, 4 * area.area() as usize).await?,
        wire::ZRLE => read_zrle(from, area, zrle).await?,
        other => bail!("it sent the encoding {other}, which was not asked for"),
    };
    screen.draw(area, &pixels);
    Ok(())
}

async fn read_zrle(
    from: &mut (impl AsyncRead + Unpin),
    area: Rect,
    zrle: &mut zrle::Decoder,
) -> anyhow::Result<Vec<u8>> {
    let (length, size) = (from.read_u32().await? as usize, area.size());
    ensure!(
        length <= zrle::most_bytes(size),
        "it sent {length} bytes for an area of {size}"
    );
    let (packed, mut decoder) = (read_bytes(from, length).await?, std::mem::take(zrle));

    let decoding = move || (decoder.decode(&packed, size), decoder);
    let (pixels, decoder) = tokio::task::spawn_blocking(decoding).await?;
    *zrle = decoder;
    pixels.context("it sent an area that cannot be decoded")
}

async fn read_bytes(from: &mut (impl AsyncRead + Unpin), count: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    from.read_exact(&mut bytes).await.map(|_| bytes)
}

#[cfg(test)]
mod tests {
    use tapfleet_protocol::Size;

    use super::*;

    fn update(area: [u16; 4], encoding: i32, data: &[u8]) -> Vec<u8> {
        let area = area.map(u16::to_be_bytes);
        [
            &[UPDATE, 0, 0, 1][..],
            area.as_flattened(),
            &encoding.to_be_bytes(),
            data,
        ]
        .concat()
    }

    async fn read(messages: &[u8]) -> (Framebuffer, String) {
        let screen = Mutex::new(
            Framebuffer::new(Size {
                width: 2,
                height: 1,
            })
            .unwrap(),
        );
        let Err(end) = follow(messages, &screen, &watch::Sender::new(())).await;
        (screen.into_inner(), format!("{end:#}"))
    }

    #[tokio::test]
    async fn what_is_no_part_of_the_screen_is_not_drawn() {
        let messages = [
            vec![BELL, CLIPBOARD, 0, 0, 0, 0, 0, 0, 2, b'h', b'i'],
            update([5, 5, 1, 1], wire::CURSOR, &[9; 5]),
            update([0, 0, 9, 9], wire::MOUSE_KIND, &[]),
            update([0, 0, 2, 1], wire::RAW, &[7; 8]),
        ];
        let (screen, _) = read(&messages.concat()).await;
        assert_eq!(screen.frame().unwrap().pixels(), [7; 8]);
        assert_eq!(screen.machine, Machine::Virtual { has_tablet: false });
    }

    #[tokio::test]
    async fn too_much_is_refused_before_room_is_made_for_it() {
        for (message, why) in [
            (
                update([0, 0, 65_535, 65_535], wire::DESKTOP_SIZE, &[]),
                "over 64 megapixels",
            ),
            (
                update([0, 0, 65_535, 65_535], wire::RAW, &[]),
                "does not fit its screen of 2x1",
            ),
            (
                update([0, 0, 2, 1], wire::ZRLE, &[255; 4]),
                "4294967295 bytes for an area of 2x1",
            ),
            (update([0, 0, 2, 1], 7, &[]), "the encoding 7"),
        ] {
            let (_, end) = read(&message).await;
            assert!(end.contains(why), "{end}");
        }
    }
}
