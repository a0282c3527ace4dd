//! Chooses an option: in a select that has been opened, in a list box, or among a field's suggestions.

use std::{sync::Arc, time::Duration};

use tapfleet_driver::{Input, Rows};
use tapfleet_protocol::{Direction, Element, Key, Rect, quoted};
use tapfleet_screen::{Choice, Row, Table, Tree, choose};
use tokio::time::{Instant, sleep};

use super::control::Control;
use crate::{
    fault::Fault,
    observer::TREE_INTERVAL,
    perform::scroll::half_a_view,
    resolve::set::{leave_and_return, press},
};

/// Options may be fetched only once they are asked for.
const PATIENCE: Duration = Duration::from_secs(3);
const SUGGESTION_PATIENCE: Duration = Duration::from_millis(1_500);
const MOST_SCROLLS: u32 = 200;
const MOST_KEY_ROUNDS: u32 = 4;

/// A select that is left open would take the next step's input.
pub async fn choose_in_popup(control: &mut Control<'_, '_>, label: &str) -> Result<(), Fault> {
    let chosen = choose_among_options(control, label).await;
    if let Err(Fault::Step(_)) = chosen {
        close_list(control).await?;
    }
    chosen
}

async fn choose_among_options(control: &mut Control<'_, '_>, label: &str) -> Result<(), Fault> {
    let (setting, deadline) = (control.setting, Instant::now() + PATIENCE);
    loop {
        let tree = control.tree().await?;
        let (opened, is_late) = (
            tree.opened_list(setting.field().tree),
            Instant::now() >= deadline,
        );
        match (all_options(control, &tree).await?, opened) {
            (Some(all), opened) if all.rows.iter().any(|row| row.is_showing) => {
                match place_of(&all, label) {
                    Ok(at) if all.rows[at].is_disabled => {
                        return Err(
                            setting.fault(format!("has disabled its option {}", quoted(label)))
                        );
                    }
                    Ok(at) => {
                        let shown = opened.map(|(_, shown)| shown).unwrap_or_default();
                        if !press_option(control, &tree, &shown, &all.rows[at].cells[0]).await? {
                            choose_by_keys(control, label).await?;
                        }
                        return Ok(());
                    }
                    Err(why) if is_late => return Err(setting.fault(why)),
                    Err(_) => {}
                }
            }
            (_, Some((_, shown)))
                if shown.len() > 1 || is_late || Choice::find(&shown, label).is_ok() =>
            {
                let list = |tree: &Tree| {
                    tree.opened_list(setting.field().tree)
                        .map(|(list, _)| list.number)
                };
                return scroll_and_press(control, label, list).await;
            }
            _ if is_late => return Err(setting.fault("did not open, or shows no options")),
            _ => {}
        }
        sleep(TREE_INTERVAL).await;
        control.cx.screen.distrust();
    }
}

pub async fn choose_in_box(control: &mut Control<'_, '_>, label: &str) -> Result<(), Fault> {
    let field = control.setting.field();
    scroll_and_press(control, label, |tree| {
        Some(field.in_tree(tree)?.element.number)
    })
    .await
}

/// A page may hide its radio buttons in one place behind their labels. The press has then at least given one the focus.
pub async fn move_in_group(control: &mut Control<'_, '_>, label: &str) -> Result<(), Fault> {
    let tree = control.tree().await?;
    let Some(group) = control
        .setting
        .field()
        .in_tree(&tree)
        .filter(|_| !control.cx.is_touch())
    else {
        return Ok(());
    };
    let choices = group.choices();
    let row = |it: &Choice<'_>| Row {
        is_highlighted: it.element.focused,
        is_disabled: !it.element.enabled,
        ..Row::default()
    };
    let rows: Vec<Row> = choices.iter().map(row).collect();
    match Choice::find(&choices, label).map(|wanted| keys_to(&rows, wanted)) {
        Ok((key, count @ 1..)) if rows.iter().any(|row| row.is_highlighted) => {
            control.send(&vec![press(&[key]); count]).await
        }
        _ => Ok(()),
    }
}

/// Without a suggestion that is the very text, the field keeps what was typed, or else the step fails.
pub async fn take_suggestion(control: &mut Control<'_, '_>, text: &str) -> Result<(), Fault> {
    let field = control.setting.field();
    let is_suggested = |tree: &Tree| match tree.opened_list(field.tree) {
        Some((_, shown)) if Choice::find(&shown, text).is_ok() => Ok(()),
        _ => Err(Fault::step("it is not suggested")),
    };
    let patience = if text.is_empty() {
        Duration::ZERO
    } else {
        SUGGESTION_PATIENCE
    };
    crate::fault::unless_step_fails(control.cx.screen.watch(patience, is_suggested).await)?;

    let tree = control.tree().await?;
    let shown = tree
        .opened_list(field.tree)
        .map(|(_, shown)| shown)
        .unwrap_or_default();
    if !press_option(control, &tree, &shown, text).await? {
        // Tab would take the first suggestion.
        close_list(control).await?;
        let leaving = leave_and_return(control.cx, field);
        control.send(&leaving).await?;
    }
    Ok(())
}

async fn all_options(control: &Control<'_, '_>, tree: &Tree) -> Result<Option<Table>, Fault> {
    match control.setting.field().in_tree(tree) {
        Some(select) => Ok(control
            .cx
            .env
            .device
            .rows(select.element, Rows::All)
            .await?),
        None => Ok(None),
    }
}

fn place_of(options: &Table, label: &str) -> Result<usize, String> {
    choose(options.rows.iter().map(|row| row.cells[0].as_str()), label)
}

/// False if it does not show, or is covered.
async fn press_option(
    control: &mut Control<'_, '_>,
    tree: &Arc<Tree>,
    shown: &[Choice<'_>],
    label: &str,
) -> Result<bool, Fault> {
    match Choice::find(shown, label).map(|at| shown[at].element) {
        Ok(option) if !option.enabled => Err(control
            .setting
            .fault(format!("has disabled its option {}", quoted(label)))),
        Ok(option) => Ok(control.press(option, tree).await?.is_ok()),
        Err(_) => Ok(false),
    }
}

/// Enter is pressed only once the open list marks the option, since anywhere else it would submit the form.
async fn choose_by_keys(control: &mut Control<'_, '_>, label: &str) -> Result<(), Fault> {
    for _ in 0..MOST_KEY_ROUNDS {
        let tree = control.tree().await?;
        let all = all_options(control, &tree)
            .await?
            .filter(|all| all.rows.iter().any(|row| row.is_showing));
        let Some(all) = all else { break };
        let wanted = place_of(&all, label).map_err(|why| control.setting.fault(why))?;
        match keys_to(&all.rows, wanted) {
            (_, 0) => return control.send(&[press(&[Key::Enter])]).await,
            (key, count) => control.send(&vec![press(&[key]); count]).await?,
        }
    }
    Err(control
        .setting
        .fault(format!("does not move to its option {}", quoted(label))))
}

/// The arrow that leads from the marked option to the wanted one, and how often. It skips those that are disabled.
fn keys_to(options: &[Row], wanted: usize) -> (Key, usize) {
    let enabled = |between: &[Row]| between.iter().filter(|row| !row.is_disabled).count();
    match options.iter().position(|row| row.is_highlighted) {
        None => (Key::Down, 1),
        Some(now) if now <= wanted => (Key::Down, enabled(&options[now + 1..=wanted])),
        Some(now) => (Key::Up, enabled(&options[wanted..now])),
    }
}

/// Goes to the end of the list, and then to its start. `list` gives its number in a tree.
async fn scroll_and_press(
    control: &mut Control<'_, '_>,
    label: &str,
    list: impl Fn(&Tree) -> Option<u32>,
) -> Result<(), Fault> {
    let (mut direction, mut seen) = (Direction::Down, Vec::<String>::new());
    let mut layout: Vec<(String, Rect)> = Vec::new();
    for _ in 0..MOST_SCROLLS {
        let tree = control.tree().await?;
        let Some(list) = list(&tree).and_then(|number| tree.get(number)) else {
            break;
        };
        let shown = tree.choices_in(list);
        if press_option(control, &tree, &shown, label).await? {
            return Ok(());
        }
        if let Err(why) = Choice::find(&shown, label)
            && shown
                .iter()
                .any(|choice| Choice::find(std::slice::from_ref(choice), label).is_ok())
        {
            return Err(control.setting.fault(why));
        }

        let now: Vec<(String, Rect)> = shown
            .into_iter()
            .map(|it| (it.label, it.element.bounds))
            .collect();
        seen.extend(now.iter().map(|(label, _)| label.clone()));
        match (std::mem::replace(&mut layout, now) == layout, direction) {
            (true, Direction::Up) => break,
            (true, _) => direction = Direction::Up,
            _ => {}
        }
        scroll(control, list, direction).await?;
    }

    seen.sort();
    seen.dedup();
    let why = choose(seen.iter().map(String::as_str), label).err();
    Err(control
        .setting
        .fault(why.unwrap_or_else(|| format!("has its option {} out of reach", quoted(label)))))
}

async fn scroll(
    control: &mut Control<'_, '_>,
    list: &Element,
    direction: Direction,
) -> Result<(), Fault> {
    let screen = control.screen().await?;
    let inputs: Vec<Input> = half_a_view(
        control.cx,
        list.bounds,
        list.bounds.center(),
        direction,
        screen,
    );
    control.send(&inputs).await
}

/// Only if one is open, since the key would otherwise close a dialog or leave the screen.
async fn close_list(control: &mut Control<'_, '_>) -> Result<(), Fault> {
    let is_open = control
        .tree()
        .await?
        .opened_list(control.setting.field().tree)
        .is_some();
    match control.cx.conventions.list_closing_key.filter(|_| is_open) {
        Some(key) => control.send(&[press(&[key])]).await,
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrows_skip_disabled_options() {
        // A star marks the option, and a dash is a disabled one.
        let keys = |options: &str, wanted| {
            let row = |kind| Row {
                is_highlighted: kind == '*',
                is_disabled: kind == '-',
                ..Row::default()
            };
            keys_to(&options.chars().map(row).collect::<Vec<_>>(), wanted)
        };
        assert_eq!(keys("*.-..", 4), (Key::Down, 3));
        assert_eq!(keys(".-.*", 0), (Key::Up, 2));
        assert_eq!(keys(".*.", 1).1, 0);
        assert_eq!(keys("...", 2), (Key::Down, 1));
    }
}
