<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.perfq.Monitor</id>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>LGPL-2.1-or-later</project_license>
  <name>Perfq Monitor</name>
  <summary>See what queries cost, live</summary>
  <description>
    <p>
      Perfq Monitor shows the time, cycles, cache misses, page faults and I/O of every query in
      the applications that use perfq, while they run.
    </p>
    <ul>
      <li>Switch counting on and choose events, for one application or for all</li>
      <li>Sort and filter queries as they finish</li>
      <li>Rank queries by any metric, with percentiles</li>
      <li>Chart a metric over time and see its distribution</li>
      <li>Break one query down by thread and by child</li>
    </ul>
  </description>
  <launchable type="desktop-id">org.perfq.Monitor.desktop</launchable>
  <provides>
    <binary>perfq-monitor</binary>
  </provides>
  <supports>
    <control>pointing</control>
    <control>keyboard</control>
  </supports>
  <requires>
    <display_length compare="ge">768</display_length>
  </requires>
  <content_rating type="oars-1.1"/>
</component>
