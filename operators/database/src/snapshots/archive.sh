# PostgreSQL's archive_command: archive.sh LINKS PATH NAME. Written by the Database operator.
#
# LINKS holds a link to each Backup's archive. Every instance archives, so that a failover leaves no gap, and the first
# to get there does the work. If an archive is out of reach, this fails, and PostgreSQL keeps the file and tries again.
links=$1 path=$2 name=$3 status=0
case $name in *.partial | *.backup) exit 0 ;; esac
for archive in "$links"/*; do
  file=$archive/$name.gz draft=$archive/$name.$$
  if [ ! -L "$archive" ] || [ -e "$file" ]; then
    continue
  fi
  if ! { gzip -1 <"$path" >"$draft" && sync "$draft" && mv "$draft" "$file" && sync "$archive/"; }; then
    rm -f "$draft"
    status=1
  fi
done
exit $status
