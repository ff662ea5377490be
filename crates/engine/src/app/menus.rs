//! Finding the items of a GTK 3 menu on Wayland, where the toolkit gives only their place within the menu.
//!
//! A menu opens beside what it belongs to, or at the pointer. Each such place is tried by hovering, and is
//! believed only when the menu highlights the items that the pointer should be on.

use accessibility::{Object, Role, State, Toolkit};
use futures_util::future::try_join_all;
use model::{Rect, Result, ToolkitRect, Window, bail};

use crate::call::Call;
use crate::target::Element;
use crate::wait::until;

/// Some compositors pass a motion on only with their next frame.
const HIGHLIGHTING: std::time::Duration = std::time::Duration::from_millis(300);

pub async fn hides_popup_positions(window: &Window, frame: &Object) -> Result<bool> {
    Ok(!window.x11 && frame.application.toolkit().await? == Toolkit::Gtk3)
}

/// Corners for a menu of `size`: below, beside, above and over `anchor`, each slid onto the screen.
fn corners(anchor: Rect, size: Rect, screen: Rect) -> impl Iterator<Item = (i32, i32)> {
    let (left, above) = (anchor.x - size.width, anchor.y - size.height);
    let wanted = [
        (anchor.x, anchor.bottom()),
        (anchor.right(), anchor.y),
        (anchor.x, above),
        (left, anchor.y),
        (left, above),
        (anchor.x, anchor.y),
    ];
    wanted.into_iter().map(move |(x, y)| {
        (x.min(screen.right() - size.width).max(screen.x), y.min(screen.bottom() - size.height).max(screen.y))
    })
}

impl Call {
    /// Leaves the pointer on the item.
    pub async fn hover_to_item(&self, item: &Element) -> Result<Rect> {
        // A menu that has only just been opened takes no pointer yet.
        self.settle().await?;
        let ancestors = self.ancestors(&item.node.object).await?;
        let mut items = Vec::new();
        for object in ancestors[0].0.children().await? {
            let (states, extents, role) = tokio::try_join!(object.states(), object.extents(), object.role())?;
            if states.contains(State::Showing) && states.contains(State::Sensitive) && role != Role::Separator
            {
                items.push((object, extents.0));
            }
        }
        let Some(target) = items.iter().position(|(object, _)| *object == item.node.object) else {
            bail!(NotActionable, "{} is not on screen; open its menu first", item.line());
        };
        let size = items.iter().map(|(_, place)| *place).fold(items[target].1, Rect::union);

        // A context menu may know where it asked to be.
        let is_context_menu = ancestors.iter().take(2).any(|(_, role)| *role == Role::Window);
        let asked = self.toolkit_space(&item.window, &item.frame).await?.to_desktop(ToolkitRect(size));
        let monitors = self.monitors().await?;
        let pointer =
            self.engine.devices.last_position.get().map(|point| monitors.point_to_desktop(point).pixel());
        let mut anchors = Vec::from_iter(pointer.map(|(x, y)| Rect::new(x, y, 1, 1)));
        if is_context_menu
            && let Some(found) = self.try_offset(&items, target, (asked.x - size.x, asked.y - size.y)).await?
        {
            return Ok(found);
        }
        // Any other hangs from a menu item or a drop-down.
        let owner =
            ancestors.iter().take(2).rfind(|(_, role)| *role == Role::ComboBox).unwrap_or(&ancestors[0]);
        if !is_context_menu {
            let owner = Element { node: accessibility::read_node(&owner.0).await?, ..item.clone() };
            let around = self.surroundings(&owner).await?;
            let place = if around.in_popup {
                Some(Box::pin(self.hover_to_item(&owner)).await?)
            } else {
                self.shown_part(&owner, &around).await?
            };
            anchors.splice(..0, place);
        }
        for anchor in anchors {
            let screen =
                monitors.iter().map(|(_, bounds)| bounds).find(|bounds| bounds.contains(anchor.center()));
            for (x, y) in corners(anchor, size, screen.unwrap_or(monitors.desktop())) {
                if let Some(found) = self.try_offset(&items, target, (x - size.x, y - size.y)).await? {
                    return Ok(found);
                }
            }
        }
        bail!(
            Unsupported,
            "the application does not say where {} is; a plain click uses its action instead",
            item.line()
        )
    }

    async fn try_offset(
        &self,
        items: &[(Object, Rect)],
        target: usize,
        (dx, mut dy): (i32, i32),
    ) -> Result<Option<Rect>> {
        // Another item first, since the target may have been highlighted all along.
        let other = if target == 0 { items.len().min(2) - 1 } else { target - 1 };
        for wanted in [other, target] {
            let Some(lit) = self.hover(items, wanted, (dx, dy)).await? else {
                return Ok(None);
            };
            dy += items[wanted].1.y - items[lit].1.y;
            if lit != wanted && self.hover(items, wanted, (dx, dy)).await? != Some(wanted) {
                return Ok(None);
            }
        }
        Ok(Some(items[target].1.shifted(dx, dy)))
    }

    /// Points at where `wanted` would be with this offset, and returns the item that lights up.
    async fn hover(
        &self,
        items: &[(Object, Rect)],
        wanted: usize,
        (dx, dy): (i32, i32),
    ) -> Result<Option<usize>> {
        let point = items[wanted].1.shifted(dx, dy).center();
        if self.monitors().await?.require_on_screen(point).is_err() {
            return Ok(None);
        }
        self.move_pointer(point).await?;
        let mut lit = None;
        until(HIGHLIGHTING, async || {
            let states = try_join_all(items.iter().map(|(object, _)| object.states())).await?;
            lit = states.iter().position(|states| states.contains(State::Selected));
            Ok(lit == Some(wanted))
        })
        .await?;
        Ok(lit)
    }
}
