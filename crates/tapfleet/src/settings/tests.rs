use super::*;

fn settings(file: &str, environment: &[(&str, &str)]) -> Settings {
    let environment = environment
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()));
    Settings::new(
        &keys(),
        SettingsFile::parse(file, &keys()).unwrap(),
        environment,
    )
    .unwrap()
}

#[test]
fn the_environment_wins_over_an_alias_and_that_over_the_file() {
    let file = "[Humanize]\nTap-Radius-Px = 1\nenabled = 'Off'";
    let radius = |environment: &[(&str, &str)]| {
        settings(file, environment)
            .agent()
            .unwrap()
            .humanize
            .tap_radius_px
    };
    assert_eq!(
        radius(&[("TAPFLEET_HUMANIZE_TAP_RADIUS_PX", "")]),
        Some(1.0)
    );
    assert_eq!(radius(&[("APEX_HUMANIZE_TAP_RADIUS_PX", "2")]), Some(2.0));
    assert_eq!(
        radius(&[
            ("APEX_HUMANIZE_TAP_RADIUS_PX", "2"),
            ("TAPFLEET_HUMANIZE_TAP_RADIUS_PX", "3")
        ]),
        Some(3.0)
    );
    assert_eq!(
        settings(file, &[]).agent().unwrap().humanize.enabled,
        Some(false)
    );
    assert_eq!(
        settings("", &[("GUI_AGENT_PORT", "8080")])
            .listen()
            .unwrap()
            .to_string(),
        "127.0.0.1:8080"
    );
}

#[test]
fn secret_keys_are_the_same_as_a_list_and_with_commas() {
    let keys = |file: &str| {
        settings(file, &[]).api(|| Ok(PathBuf::new())).map(|api| {
            api.secret_keys
                .into_iter()
                .map(|key| key.0)
                .collect::<Vec<_>>()
        })
    };
    let [new, old] = ["n", "o"].map(|letter| letter.repeat(16));
    assert_eq!(
        keys(&format!("secret_key = ['{new}', '{old}']")).unwrap(),
        [new.as_str(), &old]
    );
    assert_eq!(
        keys(&format!("secret_key = '{new}, {old}'")).unwrap(),
        [new.as_str(), &old]
    );
    assert!(
        keys(&format!("secret_key = ['{new}', 'short']"))
            .unwrap_err()
            .to_string()
            .contains("at least 16")
    );
}

#[test]
fn nonsense_names_its_setting() {
    let fault = |file: &str, environment: &[(&str, &str)]| {
        settings(file, environment).agent().unwrap_err().to_string()
    };
    assert_eq!(
        fault("", &[("GUI_AGENT_JPEG_QUALITY", "0")]),
        r#"GUI_AGENT_JPEG_QUALITY must be a whole number from 1 to 100, not "0""#
    );
    assert!(
        fault("", &[("TAPFLEET_HUMANIZE_SWIPE_CURVATURE", "NaN")])
            .starts_with("TAPFLEET_HUMANIZE_SWIPE_CURVATURE")
    );
    assert!(
        fault("humanize.enabled = 'maybe'", &[])
            .starts_with("humanize.enabled in the settings file")
    );
}

#[test]
fn a_helper_needs_its_own_name_and_its_faults_name_its_own_variables() {
    let models = |environment: &[(&str, &str)]| {
        settings("", &[environment, &[("OPENAI_API_KEY", "k")]].concat()).models()
    };
    let fault = |environment: &[(&str, &str)]| models(environment).err().unwrap().to_string();
    assert!(models(&[]).unwrap().locator.is_none());
    assert!(
        fault(&[("TAPFLEET_LOCATOR_SYNTAX", "json")]).starts_with("TAPFLEET_LOCATOR is not set")
    );
    assert!(fault(&[("TAPFLEET_SUMMARIZER", "qwen3")]).contains("TAPFLEET_SUMMARIZER_BASE_URL"));
    assert!(
        fault(&[("GUI_AGENT_COORDINATE_MODE", "pixels")])
            .contains("one of image-absolute, smart-resize")
    );
}

#[test]
fn a_bad_file_says_where_and_why() {
    for (file, expected) in [
        ("leese_s = 3", "did you mean lease_s?"),
        ("a = 1\ntoken = \"secret", "line 2"),
        ("model = 'x'", "under [model]"),
        ("[devices.desk]\nlabels = {}", "devices.desk needs a url"),
        ("[devices.desk]\nurl = 'rdp://a'", "not a device URL"),
        ("[apps]\ncalc = { pth = '/a' }", "apps.calc: unknown field"),
    ] {
        let fault = SettingsFile::parse(file, &keys()).err().unwrap();
        assert!(
            fault.contains(expected) && !fault.contains("secret"),
            "{fault}"
        );
    }
}

#[test]
fn the_example_file_is_read() {
    let settings = settings(include_str!("../../../../examples/worker.toml"), &[]);
    let (_, own) = &settings.bindings.devices["desk-1"];
    assert_eq!(own.apps["editor"].args, ["--disable-server"]);
    assert_eq!(
        settings.models().unwrap().planner.unwrap().extra_body["temperature"],
        0
    );
}

#[test]
fn the_manual_lists_every_setting() {
    let manual = include_str!("../../../../docs/settings.md");
    for key in keys().iter().filter(|key| {
        !["locator.", "summarizer.", "checker."]
            .iter()
            .any(|helper| key.starts_with(helper))
    }) {
        assert!(
            manual.contains(&format!("`{key}`")),
            "docs/settings.md lacks {key}"
        );
    }
}

#[test]
fn every_key_that_the_manual_lists_is_a_setting() {
    let manual = include_str!("../../../../docs/settings.md");
    let first_cells = manual
        .lines()
        .filter_map(|line| line.strip_prefix('|')?.split('|').next());
    let listed: Vec<&str> = first_cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .filter(|name| {
            name.bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'_' | b'.'))
        })
        .collect();
    assert!(listed.contains(&"lease_s"));

    let keys = keys();
    for name in listed {
        assert!(keys.iter().any(|key| key == name), "{name} is no setting");
    }
}

#[test]
fn nonsense_stops_only_the_part_that_reads_it() {
    let environment = [
        ("GUI_AGENT_PORT", "99999"),
        ("TAPFLEET_LIMITS_STEPS", "1.5"),
    ];
    let settings = settings("", &environment);
    assert!(settings.agent().is_ok() && settings.logging().is_ok());
    assert_eq!(
        settings.listen().unwrap_err().to_string(),
        r#"GUI_AGENT_PORT must be like 127.0.0.1:60008, not "99999""#
    );
    assert_eq!(
        settings
            .api(|| Ok(PathBuf::new()))
            .err()
            .unwrap()
            .to_string(),
        r#"TAPFLEET_LIMITS_STEPS must be a whole number from 1 to 100000, not "1.5""#
    );
}
