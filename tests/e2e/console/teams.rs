//! Running teams from the console.

use serde_json::json;

use crate::support::{Chromium, Fleet, Puppet};

#[tokio::test]
async fn a_fleet_admin_makes_a_team_and_gives_it_a_token_and_a_device() {
    let fleet = Fleet::start().await;
    Puppet::new(&fleet).attach("desk", json!({})).await;
    let browser = Chromium::signed_in(&fleet).await;

    browser.open("/#/settings/teams?new").await;
    browser.fill("Name", "qa").await;
    browser.fill("Groups", "CN=Leads,DC=corp=admin").await;
    browser.fill("Devices at once", "3\n").await;
    browser.sees("0 of 3").await;
    let team = fleet.get("/v1/teams/qa").await.json;
    assert_eq!(team["groups"], json!({"CN=Leads,DC=corp": "admin"}));

    browser.open("/#/settings/tokens?new").await;
    browser.click("qa").await;
    browser.fill("Name", "nightly\n").await;
    browser.sees("Copy the token now").await;
    browser.open("/#/settings/tokens?team=qa").await;
    browser.sees("nightly").await;

    browser.open("/#/settings/devices?edit=desk").await;
    browser.click("qa").await;
    browser.click("Save").await;
    browser.sees("Saved the settings").await;
    assert_eq!(fleet.device("desk").await["team"], "qa");
    browser.close().await;
}
