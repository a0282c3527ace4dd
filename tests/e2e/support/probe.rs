//! An X client that covers the screen and records the input that it receives, with the server's own timestamps.

use std::{os::unix::net::UnixStream, sync::Arc};

use tapfleet_local::Desktop;
use tokio::sync::watch;
use x11rb::{
    CURRENT_TIME,
    connection::Connection,
    protocol::{
        Event, randr,
        xproto::{
            AtomEnum, ChangeWindowAttributesAux, ConnectionExt, CreateWindowAux, EventMask,
            InputFocus, PropMode, Window, WindowClass,
        },
    },
    rust_connection::{DefaultStream, RustConnection},
    wrapper::ConnectionExt as _,
};

use super::in_time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Received {
    Press { button: u8, at: (i16, i16) },
    Release { button: u8, at: (i16, i16) },
    Motion { at: (i16, i16) },
    Key { symbol: u32, down: bool },
}

#[derive(Default)]
struct Record {
    /// With the server's time, in milliseconds.
    input: Vec<(u32, Received)>,
    marks: Vec<u32>,
}

pub struct Probe {
    connection: Arc<RustConnection>,
    window: Window,
    record: watch::Receiver<Record>,
}

impl Probe {
    pub fn on(desktop: &Desktop) -> Self {
        let connection = Arc::new(connect(desktop));
        let (screen, window) = (
            &connection.setup().roots[0],
            connection.generate_id().unwrap(),
        );
        let pointer =
            EventMask::BUTTON_PRESS | EventMask::BUTTON_RELEASE | EventMask::POINTER_MOTION;
        let wanted =
            pointer | EventMask::KEY_PRESS | EventMask::KEY_RELEASE | EventMask::PROPERTY_CHANGE;
        let options = CreateWindowAux::new()
            .override_redirect(1)
            .background_pixel(0xff_8000)
            .event_mask(wanted);
        let (width, height, class) = (
            screen.width_in_pixels,
            screen.height_in_pixels,
            WindowClass::INPUT_OUTPUT,
        );
        connection
            .create_window(
                0,
                window,
                screen.root,
                0,
                0,
                width,
                height,
                0,
                class,
                0,
                &options,
            )
            .unwrap();
        connection.map_window(window).unwrap();
        connection
            .set_input_focus(InputFocus::POINTER_ROOT, window, CURRENT_TIME)
            .unwrap()
            .check()
            .unwrap();

        let (recorder, record) = watch::channel(Record::default());
        let listening = connection.clone();
        std::thread::spawn(move || listen(&listening, window, &recorder).is_ok());
        Self {
            connection,
            window,
            record,
        }
    }

    /// The server's time. All input from before it is in the record once this returns.
    pub async fn now(&self) -> u32 {
        let mut record = self.record.clone();
        let marks = record.borrow().marks.len();
        let (name, kind) = (AtomEnum::WM_NAME, AtomEnum::STRING);
        self.connection
            .change_property8(PropMode::REPLACE, self.window, name, kind, b"")
            .unwrap()
            .check()
            .unwrap();
        in_time(
            "the probe's mark",
            record.wait_for(|record| record.marks.len() > marks),
        )
        .await
        .unwrap()
        .marks[marks]
    }

    pub async fn timed_input(&self) -> Vec<(u32, Received)> {
        self.now().await;
        self.record.borrow().input.clone()
    }

    pub async fn input(&self) -> Vec<Received> {
        self.timed_input()
            .await
            .into_iter()
            .map(|(_, input)| input)
            .collect()
    }

    /// Where buttons went down.
    pub async fn presses(&self) -> Vec<(i16, i16)> {
        let at = |input| {
            if let Received::Press { at, .. } = input {
                Some(at)
            } else {
                None
            }
        };
        self.input().await.into_iter().filter_map(at).collect()
    }

    pub async fn until_presses(&self, count: usize) {
        let is_press = |(_, input): &&(u32, Received)| matches!(input, Received::Press { .. });
        let pressed = |record: &Record| record.input.iter().filter(is_press).count() >= count;
        in_time("a press", self.record.clone().wait_for(pressed))
            .await
            .unwrap();
    }

    /// Splits the screen into monitors, each a name and a rectangle. The first is the primary one.
    pub fn set_monitors<const N: usize>(&self, monitors: [(&str, i16, i16, u16, u16); N]) {
        let (x11, root) = (&self.connection, self.connection.setup().roots[0].root);
        // The screen's own monitor goes once another has its output.
        let mut outputs = randr::get_screen_resources(x11, root)
            .unwrap()
            .reply()
            .unwrap()
            .outputs;
        for (name, x, y, width, height) in monitors {
            let name = x11
                .intern_atom(false, name.as_bytes())
                .unwrap()
                .reply()
                .unwrap()
                .atom;
            let (primary, outputs) = (!outputs.is_empty(), std::mem::take(&mut outputs));
            let monitor = randr::MonitorInfo {
                name,
                primary,
                x,
                y,
                width,
                height,
                outputs,
                ..Default::default()
            };
            randr::set_monitor(x11, root, monitor)
                .unwrap()
                .check()
                .unwrap();
        }
    }

    pub fn hide(&self) {
        self.connection
            .unmap_window(self.window)
            .unwrap()
            .check()
            .unwrap();
    }

    pub fn is_button_down(&self) -> bool {
        u16::from(
            self.connection
                .query_pointer(self.window)
                .unwrap()
                .reply()
                .unwrap()
                .mask,
        ) >> 8
            != 0
    }
}

fn connect(desktop: &Desktop) -> RustConnection {
    let socket = UnixStream::connect(format!(
        "/tmp/.X11-unix/X{}",
        &desktop.environment["DISPLAY"][1..]
    ))
    .unwrap();
    let authority = std::fs::read(&desktop.environment["XAUTHORITY"]).unwrap();
    let (stream, cookie) = (
        DefaultStream::from_unix_stream(socket).unwrap().0,
        authority.last_chunk::<16>().unwrap(),
    );
    RustConnection::connect_to_stream_with_auth_info(
        stream,
        0,
        b"MIT-MAGIC-COOKIE-1".into(),
        cookie.into(),
    )
    .unwrap()
}

fn listen(
    connection: &RustConnection,
    window: Window,
    recorder: &watch::Sender<Record>,
) -> anyhow::Result<()> {
    let key = |code: u8, state: u16, down: bool| {
        let symbols = connection.get_keyboard_mapping(code, 1)?.reply()?.keysyms;
        let shifted = symbols
            .get(1)
            .filter(|symbol| state & 1 == 1 && **symbol != 0);
        anyhow::Ok(Received::Key {
            symbol: *shifted.unwrap_or(&symbols[0]),
            down,
        })
    };
    loop {
        let (time, input) = match connection.wait_for_event()? {
            Event::ButtonPress(e) => (
                e.time,
                Received::Press {
                    button: e.detail,
                    at: (e.root_x, e.root_y),
                },
            ),
            Event::ButtonRelease(e) => (
                e.time,
                Received::Release {
                    button: e.detail,
                    at: (e.root_x, e.root_y),
                },
            ),
            Event::MotionNotify(e) => (
                e.time,
                Received::Motion {
                    at: (e.root_x, e.root_y),
                },
            ),
            Event::KeyPress(e) => (e.time, key(e.detail, e.state.into(), true)?),
            Event::KeyRelease(e) => (e.time, key(e.detail, e.state.into(), false)?),
            Event::PropertyNotify(e) => {
                recorder.send_modify(|record| record.marks.push(e.time));
                continue;
            }
            _ => continue,
        };
        recorder.send_modify(|record| record.input.push((time, input)));
        // Like any application, it shows that it has reacted.
        let colour =
            ChangeWindowAttributesAux::new().background_pixel(recorder.borrow().input.len() as u32);
        connection.change_window_attributes(window, &colour)?;
        connection.clear_area(false, window, 0, 0, 8, 8)?;
        connection.flush()?;
    }
}
