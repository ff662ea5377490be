//! `listen`, judged by what a synthetic voice was given to say.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::fleet::Fleet;
use crate::process::installed;
use crate::scenario::{Unavailable, scenarios};
use crate::stage::Stage;

scenarios! {
    it_hears_its_own_desktop_alone: NoLogin,
    what_is_missing_is_named: NoLogin,
}

/// Names the folder of a Whisper model, since the test desktops have no network.
const MODEL_VARIABLE: &str = "COMPUTER_USE_TEST_MODEL";

fn fleet_with(stage: &Stage, model: &str) -> Result<Fleet> {
    installed(&["computer-use-speech"])?;
    Fleet::new(stage.program, &format!("tools.listen = true\nlisten.model = {}", json!(model)))
}

fn it_hears_its_own_desktop_alone(stage: &Stage) -> Result<()> {
    installed(&["espeak-ng"])?;
    let model =
        std::env::var(MODEL_VARIABLE).map_err(|_| Unavailable(format!("{MODEL_VARIABLE} is not set")))?;
    let fleet = fleet_with(stage, &model)?;
    let say = "espeak-ng -v en-us -s 140 'Please open the window and close the door.'";
    fleet.shell("loud", &format!("while {say}; do sleep 1; done >/dev/null 2>&1 &"))?;

    let heard = fleet.cli(&["--desktop", "loud", "listen", "--seconds", "9", "--json"])?.json()?;
    let text = heard["text"].as_str().unwrap_or_default().to_lowercase();
    ensure!(
        text.contains("open the window") && text.contains("close the door") && heard["language"] == "en",
        "{heard}"
    );
    let heard = fleet.cli(&["--desktop", "quiet", "listen", "--seconds", "3", "--json"])?.json()?;
    ensure!(heard["text"] == "" && heard["silent"] == true, "{heard}");

    let refusal = fleet.attempt(&["--desktop", "loud", "listen", "--language", "xx"])?.exited_with(1)?;
    ensure!(refusal.stderr.contains("no language"), "{refusal:?}");
    Ok(())
}

fn what_is_missing_is_named(stage: &Stage) -> Result<()> {
    stage.attempt("listen", json!({}))?.refused("denied")?;
    for (model, cause) in
        [("openai/whisper-tiny", "fetch-model"), ("/usr", "config.json"), ("../up", "absolute")]
    {
        let refusal = fleet_with(stage, model)?.attempt(&["--desktop", "one", "listen"])?.exited_with(1)?;
        ensure!(refusal.stderr.contains(cause), "{refusal:?}");
    }
    Ok(())
}
