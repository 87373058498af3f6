//! What `--help` and the man page show after the options.

pub const OVERVIEW: &str = "\
Examples:
  # See what is in a file, and get a command that makes a table of it
  xsluice inspect orders.xml

  # See a command's options and examples
  xsluice extract --help

Exit status:
  0  done
  1  the input is at fault
  2  usage or I/O
  3  done, with something set aside";

pub const CHECK: &str = "\
Examples:
  # Report the first error in each file
  xsluice check orders.xml in/*.xml

  # Report every error against a schema
  xsluice check orders.xml --schema xsd/

  # Check what another program writes
  cat orders.xml | xsluice check -";

pub const INSPECT: &str = "\
Examples:
  # Show the paths, the likely records and an extract command
  xsluice inspect orders.xml

  # Look at all the XML in a folder, archives included, as one tree
  xsluice inspect in

  # Write a schema that a file is valid against
  xsluice inspect orders.xml --xsd -o orders.xsd

  # Run the extract command, which is the last line, into a CSV file
  eval \"$(xsluice inspect orders.xml | tail -n 1) -o orders.csv\"";

pub const EXTRACT: &str = "\
Examples:
  # A CSV file with a row per order
  xsluice extract orders.xml --records //Order \\
    --field id=@id --field total=Total -o orders.csv

  # JSON Lines of the large orders, with a header's value and a count
  xsluice extract orders.xml --records //Order --field total=Total \\
    --field sender=../Header/Sender --field 'lines=count(.//Line)' \\
    --where 'total > 20000'

  # Parquet, with typed columns and a list
  xsluice extract orders.xml --records //Order --field id:int=@id \\
    --field total:decimal=Total --list skus=.//@sku -o orders.parquet

  # The first ten orders, whole, as JSON
  xsluice extract orders.xml --records //Order --limit 10

  # A row per file, with malformed files set aside
  xsluice extract in/*.xml --field 'file=$file' --field 'root=name()' \\
    --reject bad";

pub const ROUTE: &str = "\
Examples:
  # Large orders to one file and the rest to another
  xsluice route orders.xml --records //Order --field total=Total \\
    --to large.xml 'total > 20000' --else rest.xml

  # A file per country, for two countries only
  xsluice route orders.xml --records //Order --field c=.//Country \\
    --to 'out/{c}.xml' 'c in (\"US\", \"DE\")' --drop-unmatched";

pub const SPLIT: &str = "\
Examples:
  # Files of 1,000 orders, each shaped like the input
  xsluice split orders.xml --records //Order --batch 1000 \\
    -o 'parts/{n}.xml'

  # A file per order, named by its id
  xsluice split orders.xml --records //Order --field id=@id \\
    -o 'orders/{id}.xml'";

pub const MAP: &str = "\
Examples:
  # One file of any size, with a parameter
  xsluice map invoices.xsl orders.xml --param currency=EUR -o invoices.xml

  # Every XML file in a folder, on all cores
  xsluice map invoices.xsl in -o 'out/{file}.xml.gz'

  # Each order as a document of its own
  xsluice map invoices.xsl orders.xml --records //Order --field id=@id \\
    -o 'invoices/{id}.xml'

  # See how a map runs, and what keeps it from streaming
  xsluice map invoices.xsl --explain < orders.xml > /dev/null";

pub const FLAT_PARSE: &str = "\
Examples:
  # One file of XML, with lines that do not fit set aside
  xsluice flat parse stock.txt --schema item.xsd -o stock.xml --reject bad

  # A file per document, from between a header and a trailer
  xsluice flat parse depot.txt --schema item.xsd \\
    --header header.xsd --trailer trailer.xsd -o 'items/{n}.xml'";

pub const FLAT_WRITE: &str = "\
Examples:
  # All the documents into one file, between a header and a trailer
  xsluice flat write items.xml --schema item.xsd \\
    --header header.xsd --trailer trailer.xsd -o depot.txt

  # A file for each input, in another encoding than the schema's
  xsluice flat write in --schema item.xsd -o 'out/{file}.txt' --encoding-out windows-1252";

pub const FLAT_INFER: &str = "\
Examples:
  # The separator, quotes, titles and types are found
  xsluice flat infer stock.csv --root Stock --namespace urn:example:stock -o stock.xsd

  # Fields of fixed widths
  xsluice flat infer stock.txt --widths 4,10,8 -o stock.xsd";

pub const SAMPLE: &str = "\
Examples:
  # See what a schema's messages look like
  xsluice sample orders.xsd

  # Another instance, of another of its global elements
  xsluice sample orders.xsd --root Order --seed 2

  # A large file to try a map or a filter on
  xsluice sample orders.xsd --size 2MB -o large.xml";

#[cfg(feature = "service")]
pub const RUN: &str = "\
Examples:
  # Find the mistakes in an application, without running it
  xsluice run app.toml --check

  # Take the files that are there, deliver what is due, and exit
  xsluice run app.toml --once

  # Run until SIGTERM or Ctrl-C. SIGHUP reloads the file
  xsluice run app.toml --log-format json

Exit status with --once:
  0  done
  2  the file is wrong, a location could not be reached, or a signal stopped it and work may be left
  3  something was suspended, or waits for a retry";

pub const COMPLETIONS: &str = "\
Examples:
  # In ~/.bashrc
  source <(xsluice completions bash)

  # Once, for zsh or fish
  xsluice completions zsh > \"${fpath[1]}/_xsluice\"
  xsluice completions fish > ~/.config/fish/completions/xsluice.fish";

pub const MAN: &str = "\
Examples:
  # Read it
  xsluice man | man -l -

  # Install it
  xsluice man > ~/.local/share/man/man1/xsluice.1";

#[cfg(feature = "service")]
pub const MESSAGES: &str = "\
Examples:
  # What is suspended, and why
  xsluice messages app.toml --state suspended

  # The large orders that wait for one port, with all their properties
  xsluice messages app.toml --port large --where 'total > 50000' --format jsonl

  # The bodies of all suspended messages
  xsluice messages app.toml --state suspended --save bodies/";

#[cfg(feature = "service")]
pub const RESUME: &str = "\
Examples:
  # All that one port has suspended
  xsluice resume app.toml --port large

  # Try now what waits for a retry
  xsluice resume app.toml --all --state retrying";

#[cfg(feature = "service")]
pub const TERMINATE: &str = "\
Examples:
  # The suspended messages of one customer
  xsluice terminate app.toml --where 'customer == \"C17\"'

  # All that waits for one port
  xsluice terminate app.toml --port large --state waiting";

#[cfg(feature = "service")]
pub const PORTS: &str = "\
Examples:
  # Each port's state and backlog
  xsluice ports app.toml

  # Hold a port's messages, and let them go again
  xsluice ports app.toml stop large
  xsluice ports app.toml start large";

#[cfg(feature = "service")]
pub const HOSTS: &str = "\
With a store in PostgreSQL:
  xsluice hosts app.toml

It exits 3 if any runs another application than that file's.";

#[cfg(feature = "service")]
pub const MIGRATE: &str = "\
Stop the host, give app.toml a store in PostgreSQL and its `bodies`, and then:
  xsluice migrate app.toml --from state";

#[cfg(feature = "service")]
pub const INSTANCES: &str = "\
Examples:
  # Those that need an operator, with the step and the reason
  xsluice instances app.toml --state suspended

  # The one that waits for an order, by its correlation values
  xsluice instances app.toml --where 'id == 7'";

#[cfg(feature = "service")]
pub const TRACK: &str = "\
Examples:
  # What became of a file's records
  xsluice track app.toml --source orders.xml

  # All that is still known, as JSON
  xsluice track app.toml --format jsonl";

#[cfg(feature = "service")]
pub const IMPORT: &str = "\
Examples:
  # An application from a binding file and its solution. Status 3 says that work is left
  xsluice import bindings.xml --project Solution/ -o app.toml

  # Again, once a missing file is in place
  xsluice import bindings.xml --project Solution/ -o app.toml --force";
