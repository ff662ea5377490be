//! Setting a date in a browser's editor, which is a spin button for each part, in the order of the locale.

use accessibility::{Node, Role};

use super::{borrowing_focus, confirm};
use crate::input::{Text, Typing};
use crate::tools::prelude::*;

/// Year, month and day.
fn parse(value: &str) -> Result<[u32; 3]> {
    let parts: Vec<_> = value.trim().split('-').filter_map(|part| part.parse().ok()).collect();
    let days_in = |year: u32, month| match month {
        2 => {
            28 + u32::from(year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400)))
        }
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    match parts[..] {
        [year @ 1000..=9999, month @ 1..=12, day] if (1..=days_in(year, month)).contains(&day) => {
            Ok([year, month, day])
        }
        _ => bail!(InvalidArgument, "a date is a real year, month and day, written as 2025-12-31"),
    }
}

pub async fn set(call: &Call, element: Element, value: &str) -> Result<Reply> {
    let [year, month, day] = parse(value)?;
    let tree = accessibility::read_part(&element.node.object).await?;
    let mut parts = Vec::new();
    for node in
        tree.in_order(tree.roots()).map(|at| &tree.nodes[at]).filter(|node| node.role == Role::SpinButton)
    {
        // Their names are translated, but their ranges tell them apart.
        let (number, digits) = match node.object.range().await?.maximum as u32 {
            12 => (month, 2),
            28..=31 => (day, 2),
            _ => (year, 4),
        };
        parts.push((Element { node: node.clone(), ..element.clone() }, number, format!("{number:0digits$}")));
    }
    if parts.len() != 3 {
        bail!(Unsupported, "{} is not a plain date; type into its parts with type_text", element.line());
    }
    borrowing_focus(call, &parts[0].0, async |window| {
        for (part, _, digits) in &parts {
            call.focus_element(part).await?;
            Typing::run(call, Some(window), &Text::new(digits)?, false).await?;
        }
        let holds = async |_: &Node| {
            let values =
                futures_util::future::try_join_all(parts.iter().map(|(part, ..)| part.node.object.value()))
                    .await?;
            Ok(values.into_iter().eq(parts.iter().map(|(_, number, _)| f64::from(*number))))
        };
        confirm(call, call.keyboard()?.route(), element.clone(), holds).await
    })
    .await
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_real_dates_in_one_order_are_taken() {
        assert_eq!(super::parse(" 2024-02-29 ").unwrap(), [2024, 2, 29]);
        for wrong in ["2025-02-29", "01/02/2024", "01-02-2024", "2024-13-01", ""] {
            assert!(super::parse(wrong).is_err(), "{wrong}");
        }
    }
}
