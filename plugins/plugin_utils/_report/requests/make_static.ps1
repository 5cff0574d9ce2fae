
foreach ($record in $records) {
    $name = $record.Name.Substring(0, $record.Name.Length - $record.Zone.Length).TrimEnd('.')
    if (-not $name) { $name = '@' }
    $zone = @{ ComputerName = $ComputerName; ZoneName = $record.Zone }
    try {
        $found = @(Get-DnsServerResourceRecord @zone -Name $name -RRType $record.Type -Node)
    } catch {
        if ($_.FullyQualifiedErrorId -notlike 'WIN32 9714,*') { throw }  # 9714: there is no such name
        Write-Warning "$($record.Name) does not exist. Run provision, and then this script again."
        continue
    }
    $aging = @($found | Where-Object Timestamp)
    if ($aging -and $PSCmdlet.ShouldProcess($record.Name, 'Make static')) {
        # A record that an administrator stores again loses its time stamp.
        foreach ($old in $aging) { Set-DnsServerResourceRecord @zone -OldInputObject $old -NewInputObject $old.Clone() }
        if (Get-DnsServerResourceRecord @zone -Name $name -RRType $record.Type -Node | Where-Object Timestamp) {
            throw "$($record.Name) still has a time stamp. In DNS Manager, clear 'Delete this record when it becomes stale'."
        }
    }
}
