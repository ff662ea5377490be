//! Against a stand-in that answers as `niri-ipc` 26.04 specifies.

use model::{Size, WindowId};

use super::*;
use crate::request_socket::stand_in::StandIn;

fn tile(id: u64, workspace: u64, column: usize, row: usize, height: u32) -> Value {
    json!({"id": id, "title": "tile", "app_id": null, "pid": 40 + id, "workspace_id": workspace,
           "is_focused": id == 2, "is_floating": false, "is_urgent": false, "focus_timestamp": null,
           "layout": {"pos_in_scrolling_layout": [column, row], "tile_size": [936.0, height],
                      "window_size": [936, height], "tile_pos_in_workspace_view": null,
                      "window_offset_in_tile": [0.0, 0.0]}})
}

fn niri() -> (StandIn, Niri) {
    let mut floating = tile(5, 1, 0, 0, 300);
    floating["is_floating"] = true.into();
    floating["layout"]["pos_in_scrolling_layout"] = Value::Null;
    floating["layout"]["tile_pos_in_workspace_view"] = json!([100.0, 50.0]);
    floating["layout"]["window_offset_in_tile"] = json!([4.0, 4.0]);
    let answers = json!({
        "Windows": [tile(1, 1, 1, 1, 516), tile(2, 1, 1, 2, 516), tile(3, 1, 2, 1, 1048), tile(4, 2, 1, 1, 1048), floating],
        "Workspaces": [{"id": 1, "idx": 1, "name": null, "output": "DP-1", "is_active": true},
                       {"id": 2, "idx": 2, "name": "mail", "output": "DP-1", "is_active": false}],
        "Outputs": {"DP-1": {"logical": {"x": 1000, "y": 0, "width": 1920, "height": 1080, "scale": 1.0}},
                    "DP-2": {"logical": null}},
    });
    let stand_in = StandIn::new(move |request| {
        let reply = match serde_json::from_str(request).unwrap() {
            Value::String(name) => json!({"Ok": {&name: answers[&name]}}),
            action if action["Action"]["CloseWindow"].is_object() => json!({"Err": "not now"}),
            _ => json!({"Ok": "Handled"}),
        };
        format!("{reply}\n")
    });
    let niri = Niri(stand_in.socket());
    (stand_in, niri)
}

fn actions(stand_in: &StandIn) -> Vec<Value> {
    let parse = |line: &String| serde_json::from_str::<Value>(line).unwrap()["Action"].take();
    stand_in.take_requests("{").iter().map(parse).collect()
}

#[tokio::test]
async fn only_floating_windows_have_bounds() {
    let windows = niri().1.list().await.unwrap();
    assert_eq!((windows[0].id, windows[0].bounds), (WindowId(5), Some(Rect::new(1104, 54, 936, 300))));
    assert_eq!((windows[1].id, windows[1].bounds, windows[1].focused), (WindowId(2), None, true));
    assert_eq!(windows[1].size, Some(Size { width: 936, height: 516 }));
    assert_eq!((windows[4].visible, windows[4].workspace.as_deref()), (false, Some("mail")));
}

#[tokio::test]
async fn a_tile_is_told_from_its_twins() {
    let (stand_in, niri) = niri();
    let around = niri.locate(&niri.list().await.unwrap()[1]).await.unwrap();
    assert_eq!(actions(&stand_in), [json!({"CenterWindow": {"id": 2}})]);
    let holds = |x, y| around.intersection(Rect::new(x, y, 936, 516)) == Some(Rect::new(x, y, 936, 516));
    assert!(holds(1492, 548));
    assert!(!holds(1492, 16) && !holds(1492 + 952, 548));
}

#[tokio::test]
async fn changes_become_actions_and_refusals_errors() {
    let (stand_in, niri) = niri();
    let window = &niri.list().await.unwrap()[0];
    for change in [
        WindowChange::Move { x: 1200, y: 4 },
        WindowChange::ToWorkspace("mail".into()),
        WindowChange::Restore,
    ] {
        niri.change(window, &change).await.unwrap();
    }
    let expected = [
        json!({"MoveWindowToFloating": {"id": 5}}),
        json!({"MoveFloatingWindow": {"id": 5, "x": {"AdjustFixed": 96}, "y": {"AdjustFixed": -50}}}),
        json!({"MoveWindowToWorkspace": {"window_id": 5, "reference": {"Id": 2}, "focus": false}}),
    ];
    assert_eq!(actions(&stand_in), expected);
    assert_eq!(niri.change(window, &WindowChange::Close).await.unwrap_err().message, "niri refused: not now");
}

#[tokio::test]
async fn a_workspaces_name_beats_a_number() {
    let mut state = niri().1.state().await.unwrap();
    let third = json!({"id": 9, "idx": 3, "name": "1", "output": "DP-1", "is_active": false});
    state.workspaces.push(serde_json::from_value(third).unwrap());
    let called = |name| state.workspace_called(name, &state.clients[0]).ok();
    assert_eq!(["1", "2", "Mail", "4"].map(called), [Some(9), Some(2), Some(2), None]);
}

#[test]
fn a_damaged_reply_is_read_or_refused() {
    let parts = json!([
        [tile(1, 1, 1, 1, 516), tile(2, 1, 1, 2, 516)],
        [{"id": 1, "idx": 1, "name": null, "output": "DP-1", "is_active": true}],
        {"DP-1": {"logical": {"x": 1000, "y": 0, "width": 1920, "height": 1080}}},
    ]);
    for damaged in mutations::of_json(parts) {
        let Ok((clients, workspaces, outputs)) = serde_json::from_value(damaged) else { continue };
        let state = State { clients, workspaces, outputs };
        assert_eq!(state.windows().len(), state.clients.len());
        assert!(
            state
                .clients
                .iter()
                .filter_map(|client| state.around_centred(client))
                .all(|area| !area.is_empty())
        );
    }
}
