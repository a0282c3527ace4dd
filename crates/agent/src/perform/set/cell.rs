//! Types into a cell of a spreadsheet or a grid.

use tapfleet_driver::Input;
use tapfleet_protocol::Key;

use super::control::Control;
use crate::{
    fault::{Fault, unless_step_fails},
    resolve::set::press,
};

/// The cell has been pressed once.
pub async fn fill(control: &mut Control<'_, '_>, text: &str) -> Result<(), Fault> {
    if !control.setting.field().is_in_spreadsheet() {
        // A row that takes no text, as in a list of files, would take Delete and Enter as commands.
        select(control).await?;
        return control
            .send(&[Input::Text(text.to_owned()), press(&[Key::Tab])])
            .await;
    }

    // An apostrophe tells a spreadsheet that text follows, and no formula, number or date.
    let is_formula = text.starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    let as_text = format!("'{text}");
    enter(control, if is_formula { &as_text } else { text }).await?;
    if !is_formula && !control.is_done().await? {
        enter(control, &as_text).await?;
    }
    Ok(())
}

async fn enter(control: &mut Control<'_, '_>, text: &str) -> Result<(), Fault> {
    select(control).await?;
    if text.is_empty() {
        return control.send(&[press(&[Key::Delete])]).await;
    }

    // The editor may show a completion after the text, which Delete drops. The cell is read back afterwards.
    unless_step_fails(control.send(&[Input::Text(text.to_owned())]).await)?;
    control
        .send(&[press(&[Key::Delete]), press(&[Key::Enter])])
        .await
}

/// Enter moves on to the next cell, so a second entry needs a second press.
async fn select(control: &mut Control<'_, '_>) -> Result<(), Fault> {
    for has_pressed_again in [false, true] {
        let tree = control.tree().await?;
        let cell = control.in_tree(&tree)?.element;
        if cell.focused || cell.details.is_selected {
            return Ok(());
        }
        if !has_pressed_again {
            control.press_itself().await?;
        }
    }
    Err(control
        .setting
        .fault("cannot be selected, so nothing was typed"))
}
