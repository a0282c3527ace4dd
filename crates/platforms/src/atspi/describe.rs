//! Asks an object for all that its element needs.

use std::collections::HashMap;

use tapfleet_protocol::Range;

use super::{
    bus::{
        ACCESSIBLE, ACTION, Bus, DOCUMENT, EDITABLE_TEXT, HYPERLINK, Hung, Object, SELECTION, TEXT,
        VALUE,
    },
    element::{Accessible, is_pressable_role},
    states::States,
};

pub async fn describe(bus: &Bus, object: &Object, states: States) -> Result<Accessible, Hung> {
    let (name, description, id, role, interfaces, bounds) = futures::try_join!(
        bus.name(object),
        bus.property(object, ACCESSIBLE, "Description"),
        bus.property(object, ACCESSIBLE, "AccessibleId"),
        bus.role(object),
        bus.ask::<Vec<String>, _>(object, ACCESSIBLE, "GetInterfaces", &()),
        bus.bounds(object),
    )?;
    let has = |interface: &str| interfaces.iter().any(|offered| offered == interface);
    let mut found = Accessible {
        name,
        description: description.unwrap_or_default(),
        id: id.unwrap_or_default(),
        role,
        states,
        bounds,
        // Only a browser's elements are hyperlinks.
        is_web: has(HYPERLINK),
        takes_text: has(EDITABLE_TEXT),
        has_value: has(VALUE),
        ..Accessible::default()
    };

    if has(TEXT) && !found.is_password() {
        found.content = bus.text(object).await?.unwrap_or_default();
    }
    if has(ACTION) && !is_pressable_role(&found.role) {
        found.first_action = bus.ask(object, ACTION, "GetName", &0).await?;
    }
    if has(DOCUMENT) {
        // Chromium's name for it, and Firefox's.
        let mut attributes: HashMap<String, String> =
            bus.ask(object, DOCUMENT, "GetAttributes", &()).await?;
        found.url = attributes
            .remove("URI")
            .or(attributes.remove("DocURL"))
            .unwrap_or_default();
    }
    if found.is_web {
        found.attributes = bus.attributes(object).await?;
    }
    if found.has_value && matches!(found.role.as_str(), "slider" | "spin button") {
        let number = |name| bus.property::<f64>(object, VALUE, name);
        let (now, least, most) = futures::try_join!(
            number("CurrentValue"),
            number("MinimumValue"),
            number("MaximumValue")
        )?;
        found.number = now;
        found.range = least
            .zip(most)
            .and_then(|(least, most)| Range::new(least, most));
    }
    if found.role == "combo box" {
        found.chosen = chosen_option(bus, object, has(SELECTION)).await?;
    }
    Ok(found)
}

/// GTK's box knows it. In a browser, the menu inside the box does.
async fn chosen_option(bus: &Bus, combo: &Object, knows: bool) -> Result<Option<String>, Hung> {
    let menu = match knows {
        true => Some(combo.clone()),
        false => {
            bus.related(combo, ACCESSIBLE, "GetChildAtIndex", &0)
                .await?
        }
    };
    let Some(menu) = menu else { return Ok(None) };
    match bus
        .related(&menu, SELECTION, "GetSelectedChild", &0)
        .await?
    {
        Some(option) => bus.name(&option).await.map(Some),
        None => Ok(None),
    }
}
