
$zones = @(Get-DnsServerZone -ComputerName $ComputerName | Where-Object { -not $_.IsAutoCreated })
foreach ($record in $records) {
    $zone = $zones | Where-Object { ".$($record.Name)".EndsWith(".$($_.ZoneName)", 'OrdinalIgnoreCase') } |
        Sort-Object { $_.ZoneName.Length } | Select-Object -Last 1
    if (-not $zone -or $zone.ZoneType -ne 'Primary') {
        throw "$ComputerName has no primary zone for $($record.Name). Make that zone, and run this again. Nothing was added."
    }
    $record.Zone = $zone.ZoneName
}

foreach ($record in $records) {
    $name = $record.Name.Substring(0, $record.Name.Length - $record.Zone.Length).TrimEnd('.')
    if (-not $name) { $name = '@' }
    $data = $record.Data
    if ($PSCmdlet.ShouldProcess($record.Name, 'Add a record')) {
        try {
            Add-DnsServerResourceRecord -ComputerName $ComputerName -ZoneName $record.Zone -Name $name -TimeToLive $ttl @data
        } catch {
            if ($_.FullyQualifiedErrorId -notlike 'WIN32 9711,*') { throw }  # 9711: it is there already
        }
    }
}
