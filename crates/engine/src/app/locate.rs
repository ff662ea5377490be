//! Where an element is on the desktop, read at the time of asking.

use accessibility::{Object, Presence, Role, Scope, State};
use futures_util::future::join_all;
use model::{Point, Rect, Result, ToolkitSpace, Window, bail};

use super::WindowTree;
use super::frames::GLANCE;
use super::menus::hides_popup_positions;
use crate::call::Call;
use crate::target::{Element, uncovered};

/// What surrounds an element.
pub struct Surroundings {
    /// The ancestors that cut it off at their edges, nearest first.
    pub clippers: Vec<Object>,
    /// In a popup, which may stick out of the window and is in front of everything.
    pub in_popup: bool,
}

impl Call {
    pub async fn toolkit_space(&self, window: &Window, frame: &Object) -> Result<ToolkitSpace> {
        let (content, monitors, own, children) =
            tokio::try_join!(self.bounds_of(window), self.monitors(), frame.extents(), frame.children())?;
        let children: Vec<_> =
            join_all(children.iter().take(16).map(Object::extents)).await.into_iter().flatten().collect();
        Ok(ToolkitSpace::fit(content, own, &children, monitors.scale_of(content)))
    }

    pub async fn surroundings(&self, element: &Element) -> Result<Surroundings> {
        let ancestors = self.ancestors(&element.node.object).await?;
        let opens_popup = |role| matches!(role, Role::Menu | Role::PopupMenu | Role::ComboBox);
        let inside = ancestors.iter().position(|(_, role)| opens_popup(*role));
        let clips = |role| {
            matches!(
                role,
                Role::ScrollPane
                    | Role::Viewport
                    | Role::DocumentWeb
                    | Role::Table
                    | Role::TreeTable
                    | Role::Tree
                    | Role::List
                    | Role::ListBox
            )
        };
        let is_qt = element.frame.application.toolkit().await? == accessibility::Toolkit::Qt;
        let clippers = ancestors[..inside.unwrap_or(ancestors.len())]
            .iter()
            .filter(|(_, role)| clips(*role) || (is_qt && *role == Role::Filler));
        Ok(Surroundings {
            clippers: clippers.map(|(object, _)| object.clone()).collect(),
            in_popup: inside.is_some()
                || (element.node.object != element.frame
                    && ancestors.iter().all(|(object, _)| *object != element.frame)),
        })
    }

    /// The part of the element that its window shows, covered or not.
    pub async fn shown_part(&self, element: &Element, around: &Surroundings) -> Result<Option<Rect>> {
        if around.in_popup && hides_popup_positions(&element.window, &element.frame).await? {
            bail!(Unsupported, "the application does not say where its menus are");
        }
        let object = &element.node.object;
        let (space, own, states) = tokio::try_join!(
            self.toolkit_space(&element.window, &element.frame),
            object.extents(),
            object.states()
        )?;
        let clips = join_all(around.clippers.iter().map(Object::extents)).await;
        let clips =
            clips.into_iter().flatten().filter(|clip| clip.is_known()).map(|clip| space.to_desktop(clip));
        let window = if around.in_popup {
            self.monitors().await?.desktop()
        } else {
            self.bounds_of(&element.window).await?
        };
        let is_drawn = states.contains(State::Showing)
            || object.application.toolkit().await? == accessibility::Toolkit::Gtk4;
        Ok(clips.chain([window]).try_fold(space.to_desktop(own), Rect::intersection).filter(|_| is_drawn))
    }

    /// Where the element can be seen, after scrolling to it if need be.
    pub async fn bring_into_view(&self, element: &Element, around: &Surroundings) -> Result<Rect> {
        match self.reveal(element, around).await? {
            Some(shown) => Ok(shown),
            None => bail!(
                NotActionable,
                "{} has no place on screen; open the menu, tab or section that holds it",
                element.line()
            ),
        }
    }

    /// The largest part of the element that a pointer would hit, after raising its window if need be.
    pub async fn reachable_part(&self, element: &Element) -> Result<Rect> {
        let around = self.surroundings(element).await?;
        let mut element = Element { window: self.window(element.window.id).await?, ..element.clone() };
        if around.in_popup && hides_popup_positions(&element.window, &element.frame).await? {
            return self.hover_to_item(&element).await;
        }
        let mut may_raise = !around.in_popup;
        if !element.window.is_within_reach() {
            element.window = self.activate(&element.window).await?;
            self.settle().await?;
            may_raise = false;
        }
        loop {
            let shown = self.bring_into_view(&element, &around).await?;
            let (windows, monitors) = tokio::try_join!(self.windows(), self.monitors())?;
            let mut parts = vec![shown];
            if !around.in_popup {
                parts = uncovered(&windows, &element.window, shown);
                for popup in self.popups_of(&element.window).await.unwrap_or_default() {
                    parts = parts.iter().flat_map(|part| part.minus(popup)).collect();
                }
            }
            let on_screen = parts
                .iter()
                .flat_map(|part| monitors.iter().filter_map(|(_, bounds)| part.intersection(bounds)));
            // A sliver may be another window's shadow or resize handle.
            let is_ample =
                |part: &Rect| part.width >= shown.width.min(24) && part.height >= shown.height.min(24);
            match on_screen.max_by_key(|part| part.area()) {
                Some(part) if is_ample(&part) || (!may_raise && part.area() * 3 > shown.area()) => {
                    return Ok(part);
                }
                _ if may_raise => element.window = self.activate(&element.window).await?,
                _ => return Err(Self::occluded(&windows, &element.window, shown)),
            }
            may_raise = false;
        }
    }

    /// Whether the element is what is seen at `point`, without scrolling or raising anything.
    pub async fn shows_at(&self, element: &Element, point: Point) -> Result<bool> {
        let shown = self.shown_part(element, &self.surroundings(element).await?).await?;
        let windows = self.windows().await?;
        Ok(shown.is_some_and(|shown| {
            uncovered(&windows, &element.window, shown).iter().any(|part| part.contains(point))
        }))
    }

    pub async fn popups_of(&self, window: &Window) -> Result<Vec<Rect>> {
        let roots = self.roots_of(window).await?;
        if roots.len() == 1 {
            return Ok(Vec::new());
        }
        if hides_popup_positions(window, &roots[0]).await? {
            // An open menu takes every click, wherever it is. The icon of a drag does not.
            let first_role = async |popup: &Object| popup.child(0).await.ok()??.role().await.ok();
            let has_menu = join_all(roots[1..].iter().map(first_role)).await.contains(&Some(Role::Menu));
            return Ok(Vec::from_iter(has_menu.then_some(self.monitors().await?.desktop())));
        }
        let space = self.toolkit_space(window, &roots[0]).await?;
        Ok(join_all(roots[1..].iter().map(Object::extents))
            .await
            .into_iter()
            .flatten()
            .map(|own| space.to_desktop(own))
            .collect())
    }

    pub async fn has_popup_at(&self, window: &Window, point: Point) -> bool {
        let popups = tokio::time::timeout(GLANCE, self.popups_of(window)).await;
        matches!(popups, Ok(Ok(popups)) if popups.iter().any(|popup| popup.contains(point)))
    }

    /// The desktop bounds of these elements of a tree, for those that have any.
    pub async fn place_all(
        &self,
        read: &mut WindowTree,
        wanted: &[usize],
        actions: bool,
    ) -> Result<Vec<Option<Rect>>> {
        let frame = read.tree.nodes[0].object.clone();
        let (space, ()) =
            tokio::try_join!(self.toolkit_space(&read.window, &frame), read.tree.measure(wanted, actions))?;
        let (tree, hides_popups) = (&read.tree, hides_popup_positions(&read.window, &frame).await?);
        let is_in_popup =
            |at| tree.ancestors(at).any(|above| matches!(tree.nodes[above].role, Role::Menu | Role::Window));
        let is_placed =
            |at: usize| tree.nodes[at].presence == Presence::Shown && !(hides_popups && is_in_popup(at));
        let shown = wanted.iter().map(|&at| tree.nodes[at].extents.filter(|_| is_placed(at)));
        Ok(shown
            .map(|extents| Some(space.to_desktop(extents?)).filter(|bounds| !bounds.is_empty()))
            .collect())
    }

    /// The smallest thing at `point` that an outline would list.
    pub async fn element_at(&self, window: &Window, point: Point) -> Result<Option<Element>> {
        let mut read = self.read_window(window, Scope::InView).await?;
        let listed: Vec<_> = accessibility::outline(&read.tree, Default::default())
            .iter()
            .filter_map(|line| line.at)
            .collect();
        let placed = self.place_all(&mut read, &listed, false).await?.into_iter().zip(listed);
        let hits = placed
            .filter_map(|(bounds, at)| Some((bounds.filter(|bounds| bounds.contains(point))?.area(), at)));
        Ok(hits.min().map(|(_, at)| self.indexed(&read, at)))
    }
}
