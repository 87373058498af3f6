//! SFTP, FTP and S3: the same rules for each, and then what is peculiar to one.

pub mod bucket;
mod command;
mod peculiar;
mod races;
mod rig;
mod rules;

macro_rules! for_each_transport {
    ($($module:ident: $kind:ident),*; $rules:tt) => {
        $(for_each_transport!($module, $kind, $rules);)*
    };
    ($module:ident, $kind:ident, [$($file:ident::$rule:ident),* $(,)?]) => {
        mod $module {
            $(
                #[test]
                #[ignore = "needs XSLUICE_SERVERS"]
                fn $rule() {
                    super::$file::$rule(&super::rig::Rig::new(super::rig::Kind::$kind));
                }
            )*
        }
    };
}

for_each_transport!(sftp: Sftp, ftp: Ftp, ftps: Ftps, s3: S3; [
    rules::the_receiver_conforms,
    rules::the_sender_conforms,
    rules::kept_files_are_remembered,
    rules::a_file_that_changes_as_it_is_read_is_an_error,
    rules::a_server_killed_in_mid_transfer_loses_nothing,
    rules::modes_decide_about_an_existing_file,
    rules::names_stay_in_their_folder,
    command::a_killed_host_loses_and_doubles_nothing,
]);
