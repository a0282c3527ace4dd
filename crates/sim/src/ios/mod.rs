//! An iPhone, as WebDriverAgent shows it.

mod source;

use axum::Router;
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use crate::{
    Fault, Lock, Phone, Record, Shared,
    page::{Area, Widget},
    phone::{Key, system::TIME_ZONE},
    webdriver::{self, Answer, Refusal, Request, invalid, unknown},
};

const HOME_SCREEN: &str = "com.apple.springboard";

pub fn router(phone: Shared) -> Router {
    webdriver::router(phone, answer)
}

async fn answer(phone: Shared, request: Request) -> Answer {
    match (
        request.method.as_str(),
        request.path.as_str(),
        request.in_session,
    ) {
        ("GET", "/screenshot", _) => webdriver::screenshot(&phone).await,
        ("POST", "/actions", true) => webdriver::perform(&phone, &request.body).await,
        (_, path, true) if path.starts_with("/element/") => {
            webdriver::element(&phone, &request, query_field)
        }
        ("GET", "/source", _) => {
            let (xml, latency) = {
                let mut phone = phone.lock();
                (source::xml(&mut phone), phone.spec.latency.wda_source)
            };
            tokio::time::sleep(latency).await;
            Ok(xml.into())
        }
        (_, "/orientation", _) => webdriver::orientation(&mut phone.lock(), &request),
        ("DELETE", "/wda/simulatedLocation", _) => {
            phone.lock().system.mock_location = None;
            Ok(Value::Null)
        }
        ("GET", ..) => read(&mut phone.lock(), &request),
        ("POST", ..) => act(&mut phone.lock(), &request),
        _ => Err(unknown(&request)),
    }
}

fn query_field(field: &Widget, command: &str) -> Option<Value> {
    let Area {
        x,
        y,
        width,
        height,
    } = field.area;
    match command {
        "attribute/value" => Some(webdriver::field_text(field).into()),
        "attribute/type" => Some(source::element_type(field).into()),
        "rect" => Some(json!({"x": x, "y": y, "width": width, "height": height})),
        _ => None,
    }
}

fn read(phone: &mut Phone, request: &Request) -> Answer {
    let (width, height) = (phone.screen().width.round(), phone.screen().height.round());
    Ok(match (request.path.as_str(), request.in_session) {
        ("/status", false) => json!({
            "ready": true, "state": "success", "message": "WebDriverAgent is ready to accept commands",
            "os": {"name": "iOS", "version": "18.0", "sdkVersion": "18.0"}, "ios": {"ip": null}, "device": "iphone",
            "build": {"time": "Jan 1 2026 00:00:00", "productBundleIdentifier": "com.facebook.WebDriverAgentRunner"},
        }),
        ("/wda/device/info", _) => {
            let style = if phone.system.setting("ui_night_mode") == "yes" {
                "dark"
            } else {
                "light"
            };
            // It is not the UDID, which no app is told.
            let vendors_id: String = phone.spec.serial.chars().rev().collect();
            json!({
                "name": "iPhone", "model": "Simulated iPhone", "uuid": vendors_id, "isSimulator": true,
                "userInterfaceStyle": style, "currentLocale": "en_US", "timeZone": TIME_ZONE,
            })
        }
        ("/window/size", _) => json!({"width": width, "height": height}),
        ("/window/rect", true) => json!({"x": 0, "y": 0, "width": width, "height": height}),
        ("/wda/screen", _) => json!({
            "screenSize": {"width": width, "height": height}, "statusBarSize": {"width": width, "height": 20},
            "scale": f64::from(phone.spec.pixels.0) / f64::from(phone.spec.layout_width),
        }),
        ("/wda/locked", _) => knows_of_lock(phone).into(),
        ("/wda/activeAppInfo", _) => {
            let id = phone
                .front_id()
                .filter(|_| phone.lock == Lock::Open)
                .unwrap_or(HOME_SCREEN);
            json!({"bundleId": id, "pid": phone.process(id).unwrap_or(60), "name": "", "processArguments": {}})
        }
        _ => return Err(unknown(request)),
    })
}

fn knows_of_lock(phone: &Phone) -> bool {
    phone.lock != Lock::Open && phone.pending(Fault::UnnoticedLock) == 0
}

fn act(phone: &mut Phone, request: &Request) -> Answer {
    let text = |field: &str| {
        request.body[field]
            .as_str()
            .ok_or_else(|| invalid(&format!("{field} is required")))
    };
    match (request.path.as_str(), request.in_session) {
        ("/appium/settings", true) => {
            phone.server_settings = request.body["settings"].clone();
            return Ok(phone.server_settings.clone());
        }
        ("/wda/device/appearance", false) => phone.system.put(
            "ui_night_mode",
            if text("name")? == "dark" { "yes" } else { "no" },
        ),
        ("/wda/simulatedLocation", _) => {
            phone.system.mock_location = request.body["latitude"]
                .as_f64()
                .zip(request.body["longitude"].as_f64());
        }
        ("/wda/getPasteboard", _) => return Ok(STANDARD.encode(&phone.system.clipboard).into()),
        ("/wda/setPasteboard", _) => {
            let content = STANDARD
                .decode(text("content")?)
                .map_err(|_| invalid("Cannot decode the pasteboard content"))?;
            phone.system.clipboard = String::from_utf8_lossy(&content).into_owned();
        }
        ("/wda/unlock", _) if !knows_of_lock(phone) => {}
        ("/wda/homescreen", false) => phone.press(Key::Home),
        ("/wda/pressButton", true) => phone.press(match text("name")?.to_lowercase().as_str() {
            "home" => Key::Home,
            "volumeup" => Key::Other(24),
            "volumedown" => Key::Other(25),
            _ => return Err(invalid("There is no such button")),
        }),
        ("/wda/unlock", _) if phone.lock == Lock::Pin => {
            return Err(Refusal(
                500,
                "unknown error",
                "Timed out while waiting until the screen gets unlocked".into(),
            ));
        }
        ("/wda/unlock", _) => phone.unlock(),
        ("/wda/keys", true) => {
            let parts = request.body["value"]
                .as_array()
                .ok_or_else(|| invalid("value must be an array"))?;
            match parts
                .iter()
                .filter_map(Value::as_str)
                .collect::<String>()
                .as_str()
            {
                "\n" => phone.press(Key::Enter),
                "\u{8}" => phone.press(Key::Backspace),
                typed => phone.write(typed),
            }
        }
        ("/url", true) if !phone.open(text("url")?) => {
            return Err(Refusal(
                500,
                "unknown error",
                "No application can open this URL".to_owned(),
            ));
        }
        ("/url", true) => {}
        ("/wda/apps/launch" | "/wda/apps/activate", true) => {
            let id = text("bundleId")?;
            // An app that runs is only brought to the front.
            let arguments = request.body["arguments"].as_array();
            if let Some(words) = arguments.filter(|_| phone.process(id).is_none()) {
                let words = words.iter().filter_map(Value::as_str).map(String::from);
                phone.receive(Record::Arguments(words.collect()));
            }
            if !phone.launch(id) {
                return Err(invalid(&format!(
                    "Application \"{id}\" is unknown to FrontBoard"
                )));
            }
            phone.receive(Record::Launched(id.to_owned()));
        }
        ("/wda/apps/terminate", true) => {
            let was_running = phone.process(text("bundleId")?).is_some();
            phone.stop(text("bundleId")?);
            return Ok(was_running.into());
        }
        ("/wda/apps/state", true) => {
            let id = text("bundleId")?;
            return Ok(phone
                .process(id)
                .map_or(1, |_| if phone.front_id() == Some(id) { 4 } else { 2 })
                .into());
        }
        _ => return Err(unknown(request)),
    }
    Ok(Value::Null)
}
