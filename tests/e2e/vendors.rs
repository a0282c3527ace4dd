//! The vendors' APIs and computer-use tools. Each vendor's own SDK builds the replies, and judges the requests.

use serde_json::{Value, json};

use crate::{
    support::{Aside, Browser, Fleet, Rig, Route, StandInModel, Turn, assert_contains},
    vision::{hits, play},
};

/// Each provider, a model of it, and the words by which a request offers its computer-use tool.
const VENDORS: [(&str, &str, &str); 3] = [
    (
        "anthropic",
        "claude-sonnet-5-6",
        "computer_toolset_20260801",
    ),
    ("openai-responses", "gpt-6.2-sol", r#"{"type":"computer"}"#),
    ("gemini", "gemini-4-hydrogen", "computerUse"),
];

struct Vendors<'a> {
    fleet: &'a Fleet,
    model: StandInModel,
    replies: Value,
    /// Each request with its provider.
    sent: Vec<(&'static str, Value)>,
}

impl<'a> Vendors<'a> {
    /// Stores a model for each provider, under the provider's name.
    async fn of(fleet: &'a Fleet) -> Self {
        let model = StandInModel::start().await;
        for (provider, name, _) in VENDORS.into_iter().chain([("openai", "gpt-6-sol", "")]) {
            let spec = json!({
                "model": name, "provider": provider, "base_url": format!("{}/v1", model.url), "api_key": StandInModel::KEY,
                "input_price": 2, "cached_input_price": 0.5, "output_price": 10,
            });
            fleet
                .put(&format!("/v1/models/{provider}"), spec)
                .await
                .success();
        }
        let [x, y] = <[u32; 2]>::from(play()).map(|number| number.to_string());
        let printed = fleet.python("vendor_replies.py", &[&x, &y]).await;
        let replies = printed.parse().unwrap_or_else(|_| panic!("{printed}"));
        Self {
            fleet,
            model,
            replies,
            sent: Vec::new(),
        }
    }

    fn will(&self, provider: &str, script: &str) {
        let replies = self.replies[provider][script].as_array().unwrap();
        self.model.will(replies.iter().cloned().map(Turn::Raw));
    }

    fn keep_requests(&mut self, provider: &'static str) {
        let asides =
            [Aside::Plan, Aside::Review, Aside::Verify].map(|aside| self.model.asides(aside));
        let requests = [self.model.requests(), asides.concat()].concat();
        self.sent
            .extend(requests.into_iter().map(|request| (provider, request)));
    }

    /// Each of `damages` is a provider, a place in its first request, a value to put there, and the SDK's complaint.
    async fn assert_sdks_agree(&self, damages: &[(&'static str, &str, Value, &str)]) {
        let damaged = damages.iter().map(|(provider, place, value, _)| {
            let (_, mut request) = self
                .sent
                .iter()
                .find(|(own, _)| own == provider)
                .unwrap()
                .clone();
            let (outer, field) = place.rsplit_once('/').unwrap();
            request.pointer_mut(outer).unwrap()[field] = value.clone();
            (*provider, request)
        });
        let all = Vec::from_iter(self.sent.iter().cloned().chain(damaged));
        let file = self
            .fleet
            .home
            .write("requests.json", json!(all).to_string());

        let printed = self.fleet.python("vendor_requests.py", &[&file]).await;
        let verdicts = Vec::from_iter(printed.lines());
        assert_eq!(verdicts.len(), all.len(), "{printed}");
        let (real, damaged) = verdicts.split_at(self.sent.len());
        assert!(real.iter().all(|verdict| *verdict == "ok"), "{printed}");
        for (verdict, (.., complaint)) in damaged.iter().zip(damages) {
            assert_contains(verdict, complaint);
        }
    }
}

#[tokio::test]
async fn each_vendors_own_tool_works_a_page_through_the_guard_and_the_journal() {
    let browser = Browser::showing(include_str!("pages/bands.html"), "Ready").await;
    let fleet = &browser.fleet;
    let mut vendors = Vendors::of(fleet).await;
    let mut expected = Vec::new();
    for (provider, _, own_tool) in VENDORS {
        let goal = json!({"goal": "Save Ann", "model": provider});
        vendors.will(provider, "desktop");
        let id = fleet.submit(goal.clone()).await;

        // Nothing on the screen speaks against the second button. Only the vendor, or its model, does.
        let question = fleet.question(id).await;
        assert_eq!(question["kind"], "irreversible", "{provider}");
        assert_contains(question["text"].to_string(), "the model says so");
        expected.push("saved An");
        assert_eq!(
            browser.site.reports(expected.len()).await,
            expected,
            "{provider}"
        );
        fleet.answer(id, json!({"approve": true})).await;
        let usage = fleet.succeeded(id).await["usage"].take();
        expected.push("shared");
        assert_eq!(
            browser.site.reports(expected.len()).await,
            expected,
            "{provider}"
        );

        let intents = fleet.journal(id, "step.intent").await;
        let actions = Vec::from_iter(intents.iter().map(|intent| &intent["action"]["action"]));
        assert_eq!(
            actions[..5],
            ["tap", "input_text", "press_key", "tap", "tap"],
            "{provider}"
        );
        assert_eq!(intents[0]["purpose"], "It comes next.", "{provider}");
        let calls = usage["model_calls"].as_f64().unwrap();
        let millionths = (usage["cost_usd"].as_f64().unwrap() * 1e6 / calls).round();
        assert_eq!(
            millionths,
            40.0 * 2.0 + 60.0 * 0.5 + 7.0 * 10.0,
            "{provider}"
        );
        assert_contains(vendors.model.requests()[0]["tools"].to_string(), own_tool);
        vendors.keep_requests(provider);

        vendors.will(provider, "deleting");
        let id = fleet.submit(goal).await;
        let question = fleet.answer(id, json!({"approve": false})).await;
        assert_contains(question["text"].to_string(), "Delete all");
        fleet.failed(id, "denied").await;
    }
    fleet.play("- tap: Next").await;
    expected.push("shared");
    assert_eq!(
        browser.site.reports(expected.len()).await,
        expected,
        "nothing was deleted"
    );

    let url = format!("{}/v1", vendors.model.url);
    let old = json!({"model": "claude-haiku-4-5", "computer_use": true, "base_url": url, "api_key": StandInModel::KEY});
    fleet.put("/v1/models/old", old).await.success();
    let id = fleet
        .submit(json!({"goal": "Save Ann", "model": "old"}))
        .await;
    assert_contains(
        fleet.failed(id, "model_error").await,
        "set its computer_use to false",
    );

    let damages = [
        (
            "anthropic",
            "/messages/0/content/1/source/kind",
            json!(1),
            "source.kind is unknown",
        ),
        (
            "anthropic",
            "/tools/4/configs/shout",
            json!({}),
            "configs.shout is unknown",
        ),
        (
            "openai-responses",
            "/input/1/content/1/detail",
            json!("full"),
            "detail is wrong",
        ),
        (
            "openai-responses",
            "/max_tokens",
            json!(1),
            "max_tokens is unknown",
        ),
        (
            "gemini",
            "/tools/1/computerUse/environment",
            json!("TABLET"),
            "TABLET",
        ),
        (
            "gemini",
            "/contents/0/parts/1/inlineData/size",
            json!(1),
            "inlineData.size",
        ),
    ];
    vendors.assert_sdks_agree(&damages).await;
    browser.close().await;
}

#[tokio::test]
async fn on_a_phone_gemini_uses_its_own_tool_and_the_others_use_ours() {
    let rig = Rig::on(Route::Adb).await;
    let fleet = &rig.fleet;
    let mut vendors = Vendors::of(fleet).await;
    let type_a_name = async |provider: &str| {
        let setup = "[clear_app: shop, launch_app: shop, tap: { id: email }]";
        let id = fleet
            .script(&format!(
                "{{ goal: Type Ann, model: {provider}, setup: {setup} }}"
            ))
            .await;
        fleet.succeeded(id).await;
        assert_eq!(rig.take_texts().concat(), "Ann", "{provider}");
    };
    for (provider, _, own_tool) in VENDORS {
        vendors.will(provider, "phone");
        type_a_name(provider).await;
        let tools = vendors.model.requests()[0]["tools"].to_string();
        assert_eq!(tools.contains(own_tool), provider == "gemini", "{provider}");
        assert_eq!(
            tools.contains("ENVIRONMENT_MOBILE"),
            provider == "gemini",
            "{provider}"
        );
        vendors.keep_requests(provider);
    }

    assert_eq!(hits(&rig), 1);

    vendors.model.will([
        Turn::Call("input_text", json!({"text": "Ann"})),
        Turn::Call("done", json!({"success": true})),
    ]);
    type_a_name("openai").await;
    vendors.keep_requests("openai");
    let damage = (
        "openai",
        "/tools/0/function/schema",
        json!({}),
        "function.schema is unknown",
    );
    vendors.assert_sdks_agree(&[damage]).await;
}
