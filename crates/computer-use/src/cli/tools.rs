//! Tools as commands, made from their schemas.

use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use engine::{Definition, Object, Reply, TOOLS, tool_named};
use model::{Context, Result};
use serde_json::Value;

use super::Common;
use crate::client::Client;

const SHORT_NAMES: [(&str, &str); 3] =
    [("list_apps", "apps"), ("list_windows", "windows"), ("get_app_state", "state")];
const APP: &str = "app_name_or_bundle_identifier";

fn kebab(name: &str) -> String {
    name.replace('_', "-")
}

fn tool_for(command: &str) -> Result<&'static Definition> {
    tool_named(&command.replace('-', "_"))
}

pub fn commands() -> impl Iterator<Item = Command> {
    // Making every schema would take longer than most calls, so only a command that is named gets its own.
    let wants_all = !std::env::args_os().skip(1).filter_map(|word| word.into_string().ok()).any(|word| {
        SHORT_NAMES.iter().any(|(_, short)| *short == word)
            || ["mcp", "serve", "supervise"].contains(&word.as_str())
            || tool_for(&word).is_ok()
    });
    // `desktop` is a command of its own, with more to it than the tool.
    TOOLS.iter().filter(|tool| tool.effect != engine::Effect::Manages).map(move |tool| {
        let short = SHORT_NAMES.iter().find(|(name, _)| *name == tool.name).map(|(_, short)| *short);
        let command = Command::new(kebab(tool.name)).visible_aliases(short);
        if wants_all { with_arguments(command) } else { command.defer(with_arguments) }
    })
}

fn with_arguments(command: Command) -> Command {
    let Ok(tool) = tool_for(command.get_name()) else { return command };
    let output =
        Arg::new("output").long("output").short('o').value_name("FILE").value_parser(value_parser!(PathBuf));
    let gives_image = tool.name == "clipboard_read" || tool.arguments().any(|(name, _)| name == "format");
    let app = (tool.name == "get_app_state")
        .then(|| Arg::new("app").value_name("APP").conflicts_with(APP).help("The application's name or id"));
    command
        .about(tool.description())
        .args(app)
        .args(tool.arguments().map(|(name, schema)| flag(name, schema).required(tool.requires(name))))
        .args(gives_image.then(|| output.help("Write the image to this file")))
}

fn flag(name: &str, schema: &Value) -> Arg {
    let kind = schema["type"].as_str().unwrap_or_default();
    let choices =
        schema["enum"].as_array().map(|choices| choices.iter().filter_map(Value::as_str).collect::<Vec<_>>());
    let flag = Arg::new(name.to_owned())
        .long(kebab(name))
        .value_name(choices.as_ref().map_or(kind.to_uppercase(), |choices| choices.join("|")))
        .help(schema["description"].as_str().unwrap_or_default().to_owned())
        .help_heading(Definition::group_of(name, schema));
    match kind {
        _ if kind == "boolean" || choices.is_some_and(|choices| choices.contains(&"true")) => {
            flag.num_args(0..=1).default_missing_value("true")
        }
        "array" => flag.num_args(1..).action(ArgAction::Append).allow_negative_numbers(true),
        _ => flag.allow_hyphen_values(true),
    }
}

/// Values stay strings, which the engine reads as it does a model's.
fn arguments(tool: &Definition, matches: &ArgMatches) -> Object {
    let given = tool.arguments().filter_map(|(name, _)| {
        let mut values: Vec<Value> =
            matches.get_many::<String>(name)?.map(|value| value.as_str().into()).collect();
        Some((name.clone(), if values.len() == 1 { values.remove(0) } else { values.into() }))
    });
    given.collect()
}

pub fn call(command: &str, matches: &ArgMatches, common: &Common) -> Result<Reply> {
    crate::settings::load()?;
    let tool = tool_for(command)?;
    let mut arguments = arguments(tool, matches);
    // Text may begin with a hyphen, but after an empty variable in a script these are not meant as text.
    let is_stray_flag = |value: &str| {
        (value == "--json" || value.starts_with("--desktop")) && std::env::args_os().any(|word| word == value)
    };
    if let Some((name, _)) = arguments.iter().find(|(_, value)| value.as_str().is_some_and(is_stray_flag)) {
        model::bail!(
            InvalidArgument,
            "--{0} has no value; to give it one that looks like a flag, write --{0}=VALUE",
            kebab(name)
        );
    }
    let output = matches.try_get_one::<PathBuf>("output").ok().flatten();
    if tool.name == "get_app_state" {
        // In `state --verbose firefox`, the last word is not the flag's value.
        let is_app =
            |value: &Value| value.as_str().is_some_and(|word| word.to_lowercase().parse::<bool>().is_err());
        let taken = ["verbose", "interactive_only"].into_iter().find_map(|flag| {
            Some(std::mem::replace(arguments.get_mut(flag).filter(|value| is_app(value))?, true.into()))
        });
        let app = matches.get_one::<String>("app").map(|app| app.as_str().into()).or(taken);
        arguments.extend(app.map(|app| (APP.into(), app)));
        arguments.entry("include_screenshot").or_insert(output.is_some().into());
    }
    if tool.effect == engine::Effect::Acts && output.is_some() {
        arguments.entry("screenshot_after").or_insert(true.into());
    }
    if let Some(extension) =
        output.filter(|_| tool.name != "clipboard_read").and_then(|file| file.extension()?.to_str())
        && ["png", "jpg", "jpeg", "webp"].contains(&extension.to_lowercase().as_str())
    {
        arguments.entry("format").or_insert(extension.into());
    }
    // Found out now, and not after an action that cannot be taken back.
    if let Some(folder) = output
        .and_then(|file| file.parent())
        .filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir())
    {
        model::bail!(InvalidArgument, "there is no folder {} for --output", folder.display());
    }

    let client = Client::command_line(common.desktop.clone());
    let mut reply = crate::block_on(async { Ok(client.call(None, tool.name, arguments).await) })?;
    if let Some(image) = reply.image.take() {
        let last = || {
            Ok::<_, model::Error>(
                desktops::state_folder(&desktops::own_session())?.join(image.mime_type.replace('/', ".")),
            )
        };
        let file = output.cloned().map_or_else(last, Ok)?;
        let opened = std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(&file);
        let written = opened.and_then(|mut opened| std::io::Write::write_all(&mut opened, &image.data));
        match written.context(format_args!("writing {}", file.display())) {
            Ok(()) => reply.set("output", file.display().to_string()),
            Err(error) if tool.effect == engine::Effect::Acts => {
                return Ok(Reply::failure(error, engine::InputSent::All));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(reply)
}
