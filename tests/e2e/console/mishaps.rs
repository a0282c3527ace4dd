//! Lost replies, late clicks and second tabs, none of which may do what the person did not mean.

use serde_json::json;

use crate::support::{Chromium, Fleet, Puppet, Rig, Route};

/// The API gets the next write, and the page does not get its reply.
const LOSE_A_REPLY: &str = "const fetch = window.fetch;
    window.fetch = async (url, options) => {
        const reply = await fetch(url, options);
        if (options.method == 'GET') return reply;
        window.fetch = fetch;
        throw new TypeError('lost');
    }";

async fn count(fleet: &Fleet, list: &str) -> usize {
    fleet.get(&format!("/v1/{list}")).await.json["items"]
        .as_array()
        .unwrap()
        .len()
}

#[tokio::test]
async fn a_second_press_after_a_lost_reply_makes_no_second_task_or_batch() {
    let fleet = Fleet::with(&[("TAPFLEET_LEASE_S", "600")]).await;
    let (browser, task) = (
        Chromium::signed_in(&fleet).await,
        fleet.submit(json!({"goal": "Pay"})).await,
    );
    let batch = fleet
        .post("/v1/batches", json!({"tasks": [{"goal": "Pay"}]}))
        .await
        .json["id"]
        .take();
    let batch = batch.as_str().unwrap();
    fleet.cancel(task).await;
    fleet
        .post(&format!("/v1/batches/{batch}/cancel"), json!(null))
        .await;
    Puppet::new(&fleet).attach("desk", json!({})).await;
    for (view, button, list) in [
        (format!("tasks/{task}"), "Run again", "tasks"),
        (
            format!("batches/{batch}"),
            "Run the unsuccessful again",
            "batches",
        ),
        ("devices/desk".to_owned(), "Reserve and control", "tasks"),
        ("new?goal=Pay".to_owned(), "Run", "tasks"),
    ] {
        let before = count(&fleet, list).await;
        browser.open(&format!("/#/{view}")).await;
        browser.run(LOSE_A_REPLY).await;
        browser.click(button).await;
        browser.sees("check that it is running").await;
        browser.reload().await;
        browser.click(button).await;
        browser.holds(&format!("location.hash != '#/{view}'")).await;
        assert_eq!(count(&fleet, list).await, before + 1, "{button}");
    }
    browser.close().await;
}

#[tokio::test]
async fn a_click_does_not_reach_a_button_that_has_just_taken_anothers_place() {
    let fleet = Fleet::with(&[("TAPFLEET_LEASE_S", "600")]).await;
    let (browser, worker) = (Chromium::signed_in(&fleet).await, Puppet::new(&fleet));
    worker.attach("desk", json!({})).await;
    let (id, fence) = (
        fleet.submit_idle(json!({})).await,
        worker.take("desk").await.fence,
    );
    browser.open(&format!("/#/tasks/{id}")).await;
    browser.sees("Take over").await;
    browser
        .holds("!document.querySelector('[data-moved]')")
        .await;
    let watch = "new MutationObserver(() => {
        const button = [...document.querySelectorAll('button')].find((it) => it.textContent == 'Run again');
        const box = button?.getBoundingClientRect();
        if (box) window.firstHit ??= document.elementFromPoint(box.x + 5, box.y + 5).tagName;
    }).observe(document.body, { childList: true, subtree: true })";
    browser.run(watch).await;
    worker.release(fence, "succeeded").await.unwrap();
    browser.sees("Run again").await;
    assert_ne!(
        browser.run("return window.firstHit.toString()").await,
        "BUTTON"
    );

    let schedule =
        json!({"cron": "0 0 1 1 *", "paused": true, "batch": {"tasks": [{"goal": "x"}]}});
    fleet.put("/v1/schedules/nightly", schedule).await;
    browser.open("/#/schedules").await;
    browser.sees("Resume").await;
    let place = "const box = document.querySelector('td button').getBoundingClientRect(); return [box.right - 9, box.y + 9]";
    let place = serde_json::from_value(browser.run(place).await).unwrap();
    browser.click_at(place, 1).await;
    browser
        .holds("document.querySelector('td button').innerText == 'Pause' && !document.querySelector('[data-moved]')")
        .await;
    browser.click_at(place, 2).await;
    browser
        .holds("!document.querySelector('[aria-busy]')")
        .await;
    assert!(fleet.get("/v1/schedules/nightly").await.json["next_at"].is_string());
    browser.close().await;
}

#[tokio::test]
async fn a_typed_answer_is_kept_and_a_denial_that_came_too_late_says_so() {
    let rig = Rig::on(Route::Wda).await;
    let (fleet, browser) = (&rig.fleet, Chromium::signed_in(&rig.fleet).await);
    let id = fleet
        .script("[ask_human: { question: Order number?, into: order }, ask_human: Ship it?]")
        .await;
    browser.click("Inbox").await;
    browser.fill("Answer", "A-17").await;
    browser.click("I did it on the device").await;

    browser.sees("Ship it?").await;
    let delay = "const fetch = window.fetch;
        window.fetch = async (url, options) => {
            if (options.method != 'GET') await new Promise((resolve) => (window.letGo = resolve));
            return fetch(url, options);
        }";
    browser.run(delay).await;
    browser.click("Deny").await;
    fleet.answer(id, json!({"approve": true})).await;
    assert_eq!(
        fleet.succeeded(id).await["output"],
        json!({"order": "A-17"})
    );
    browser.sees("Nothing is waiting").await;
    browser.run("window.letGo()").await;
    browser.sees("admin had approved it already").await;
    browser.click("Tasks").await;
    browser.click("Dismiss").await;
    browser.close().await;
}

#[tokio::test]
async fn a_tab_never_acts_as_the_token_that_another_tab_has_signed_in_with() {
    let fleet = Fleet::start().await;
    let (browser, id) = (
        Chromium::start(&fleet).await,
        fleet.submit(json!({"goal": "x"})).await,
    );
    browser.open("/").await;
    browser
        .fill(
            "Token",
            &format!("{}\n", fleet.token("olga", "operator").await),
        )
        .await;
    browser.sees("olga · operator").await;

    // One script, so that no poll falls between the other tab's sign-in and this one's write.
    let script = format!(
        "return import('/console/lib/api.js').then(({{ call }}) => {{
            const other = new XMLHttpRequest();
            other.open('POST', '/v1/session', false);
            other.setRequestHeader('Authorization', 'Bearer {}');
            other.send();
            return call('POST /v1/tasks/{{id}}/cancel', {{ path: {{ id: '{id}' }} }}).catch((error) => error.code);
        }})",
        fleet.token("adam", "admin").await
    );
    assert_eq!(browser.run(&script).await, "other_session");
    assert_eq!(fleet.task(id).await["status"], "queued");
    browser.sees("adam · admin").await;
    browser.sees("now adam, and not olga").await;
    browser.close().await;
}
