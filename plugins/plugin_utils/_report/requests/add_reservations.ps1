
$existing = @{}
foreach ($scope in $reservations | ForEach-Object { $_.ScopeId } | Select-Object -Unique) {
    foreach ($found in Get-DhcpServerv4Reservation -ComputerName $ComputerName -ScopeId $scope) {
        $existing["$($found.IPAddress)"] = $found.ClientId
    }
}
foreach ($wanted in $reservations) {
    $holder = $existing[$wanted.Address]
    if ($holder -and $holder -ne $wanted.ClientId) {
        throw "$($wanted.Address) is reserved for $holder. Remove that, or ask for another address. Nothing was added."
    }
}

foreach ($wanted in $reservations) {
    if (-not $PSCmdlet.ShouldProcess($wanted.Name, "Reserve $($wanted.Address)")) { continue }
    if (-not $existing[$wanted.Address]) {
        Add-DhcpServerv4Reservation -ComputerName $ComputerName -ScopeId $wanted.ScopeId -IPAddress $wanted.Address `
            -ClientId $wanted.ClientId -Name $wanted.Name
    }
    foreach ($code in $wanted.Options.Keys) {
        Set-DhcpServerv4OptionValue -ComputerName $ComputerName -ReservedIP $wanted.Address -OptionId $code `
            -Value $wanted.Options[$code] -Force
    }
}
