//! The three routes that speak W3C WebDriver: Android through Appium, and an iPhone directly or through Appium.

mod android;
mod commands;
mod geometry;
mod ios;
mod session;

pub use android::AppiumAndroid;
pub use ios::Ios;
