//! The humanizing settings with their defaults filled in.

use tapfleet_protocol::Humanize;

pub struct Style {
    pub tap_radius_px: f64,
    pub swipe_curvature: f64,
    pub swipe_waypoints: u32,
    pub duration_spread: f64,
    /// How far a scroll's share of its area may stray either way.
    pub scroll_spread: f64,
}

impl From<Humanize> for Style {
    fn from(settings: Humanize) -> Self {
        if settings.enabled == Some(false) {
            return Self {
                tap_radius_px: 0.0,
                swipe_curvature: 0.0,
                swipe_waypoints: 0,
                duration_spread: 0.0,
                scroll_spread: 0.0,
            };
        }
        Self {
            tap_radius_px: settings.tap_radius_px.unwrap_or(5.0),
            swipe_curvature: settings.swipe_curvature.unwrap_or(0.15),
            swipe_waypoints: settings.swipe_waypoints.unwrap_or(8),
            duration_spread: settings.duration_spread.unwrap_or(0.15),
            scroll_spread: 0.09,
        }
    }
}
