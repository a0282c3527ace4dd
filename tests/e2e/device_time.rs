//! A model is told the date and the time on its device. The contract tests run this on every route.

use chrono::{DateTime, FixedOffset, Utc};
use serde_json::json;

use crate::support::{Fleet, StandInModel, Turn::Call};

/// A device without a `zone` cannot tell it, and nothing must be made up.
pub async fn a_model_is_told_the_time(fleet: &Fleet, zone: Option<FixedOffset>) {
    let model = StandInModel::start().await;
    let spec = json!({"model": "qwen3-vl", "api_key": StandInModel::KEY, "base_url": format!("{}/v1", model.url)});
    fleet.put("/v1/models/clock", spec).await.success();
    model.will([Call("done", json!({"success": false}))]);

    let began = Utc::now();
    let id = fleet
        .submit(json!({"goal": "Look", "model": "clock"}))
        .await;
    fleet.failed(id, "goal_not_met").await;

    let prompt = model.prompts().remove(0);
    let Some((_, told)) = prompt.split_once("On the device it is ") else {
        return assert_eq!(zone, None, "{prompt}");
    };
    let (told, _) = DateTime::parse_and_remainder(told, "%A %Y-%m-%d %H:%M (UTC%:z)").expect(told);
    assert_eq!(Some(*told.offset()), zone);
    // It is cut to the minute, and a phone's own answer to the second.
    let possible = began.timestamp() - 61..=Utc::now().timestamp();
    assert!(possible.contains(&told.timestamp()), "{told}");
}
